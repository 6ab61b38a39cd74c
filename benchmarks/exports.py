"""An encoder in each runtime's own format, made once under cache/benchmarks."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from texts import ROOT, read_lines, take, texts_of

# This turns off the usage reports of OpenVINO and NNCF.
os.environ["CI"] = "true"


def exported(encoder: str, name: str) -> str:
    """The path of one of `WRITERS`. An export that is interrupted leaves nothing behind."""
    path = ROOT / "cache" / "benchmarks" / encoder.replace("/", "--") / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            WRITERS[name](encoder, str(Path(folder, name)))
            # OpenVINO writes its weights beside the model.
            for written in sorted(Path(folder).iterdir()):
                written.rename(path.parent / written.name)
    return str(path)


def write_tokenizer(encoder: str, path: str) -> None:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(128)
    tokenizer.save(path)


def write_onnx(encoder: str, path: str) -> None:
    import torch
    from transformers import AutoModel

    class FirstRows(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModel.from_pretrained(encoder, attn_implementation="eager")

        def forward(self, ids, mask):
            return self.model(ids, mask).last_hidden_state[:, 0]

    example = (torch.full((2, 8), 9), torch.ones(2, 8, dtype=torch.int64))
    axes = {name: {0: "batch", 1: "length"} for name in ("ids", "mask")}
    options = {"input_names": list(axes), "dynamic_axes": axes, "opset_version": 17}
    torch.onnx.export(FirstRows().eval(), example, path, dynamo=False, **options)


def write_onnx_int8(encoder: str, path: str) -> None:
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(encoder)
    shape = {"num_heads": config.num_attention_heads, "hidden_size": config.hidden_size}
    fused = optimize_model(exported(encoder, "float.onnx"), **shape)
    if not fused.get_fused_operator_statistics()["Attention"]:
        raise SystemExit("ONNX Runtime did not fuse attention, so it would run too slowly.")
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(fused.model, path, per_channel=True, extra_options=options)


def write_openvino_int8(encoder: str, path: str) -> None:
    import nncf
    import openvino
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(exported(encoder, "tokenizer.json"))
    encodings = tokenizer.encode_batch(texts_of(take(read_lines("mrda"), 64)))
    examples = nncf.Dataset([{"ids": [e.ids], "mask": [e.attention_mask]} for e in encodings])
    model = openvino.Core().read_model(exported(encoder, "float.onnx"))
    model = nncf.quantize(model, examples, model_type=nncf.ModelType.TRANSFORMER, subset_size=64)
    openvino.save_model(model, path, compress_to_fp16=False)


def write_ctranslate2(encoder: str, path: str) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(encoder).convert(path, quantization="int8")


WRITERS: dict[str, Callable[[str, str], None]] = {
    "tokenizer.json": write_tokenizer,
    "float.onnx": write_onnx,
    "int8.onnx": write_onnx_int8,
    "int8.xml": write_openvino_int8,
    "ctranslate2": write_ctranslate2,
}
