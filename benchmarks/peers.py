"""Other ways to run the encoder. Each only tokenises and gives a [CLS] vector for each text.

A loader returns a function of texts and a size: the most tokens, or texts, in one batch.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy
from exports import exported
from tokenizers import Tokenizer

CORES = 2
CHUNK = 128

Encode = Callable[[list[str], int], numpy.ndarray]
Batch = list[list[int]]


def pad(batch: Batch) -> dict[str, numpy.ndarray]:
    lengths = numpy.array([len(ids) for ids in batch])
    mask = numpy.arange(lengths.max()) < lengths[:, None]
    padded = numpy.zeros(mask.shape, numpy.int64)
    padded[mask] = [token for ids in batch for token in ids]
    return {"ids": padded, "mask": mask.astype(numpy.int64)}


def load_tokenizer(encoder: str) -> Callable[[list[str]], Batch]:
    tokenizer = Tokenizer.from_file(exported(encoder, "tokenizer.json"))
    return lambda texts: [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]


def cut_batches(longest_first: Batch, tokens: int) -> Iterator[Batch]:
    start = 0
    while start < len(longest_first):
        rows = max(1, tokens // len(longest_first[start]))
        yield longest_first[start : start + rows]
        start += rows


def length_sorted(encoder: str, forward: Callable, workers: int, join=numpy.concatenate) -> Encode:
    """`workers` batches run at a time, and share the cores between them."""
    tokenize = load_tokenizer(encoder)
    each = map if workers == 1 else ThreadPoolExecutor(workers).map

    def encode(texts: list[str], tokens: int) -> numpy.ndarray:
        ids = tokenize(texts)
        order = numpy.argsort([-len(row) for row in ids])
        batches = cut_batches([ids[index] for index in order], tokens)
        return join(list(each(forward, batches)))[order.argsort()]

    return encode


def load_torch(encoder: str, device: str, precision: str) -> Callable:
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(encoder, dtype=precision, add_pooling_layer=False).to(device)

    @torch.inference_mode()
    def forward(ids: numpy.ndarray, mask: numpy.ndarray) -> torch.Tensor:
        inputs = (torch.from_numpy(array).to(device, non_blocking=True) for array in (ids, mask))
        return model(*inputs).last_hidden_state[:, 0].clone()

    return forward


def authors(encoder: str, device: str) -> Encode:
    """Float32, padded to the longest of a chunk. To save time, only `rows` of each chunk run."""
    tokenize, forward = load_tokenizer(encoder), load_torch(encoder, device, "float32")

    def encode(texts: list[str], rows: int) -> numpy.ndarray:
        vectors = []
        for start in range(0, len(texts), CHUNK):
            padded = pad(tokenize(texts[start : start + CHUNK])).values()
            vectors.append(forward(*(array[:: CHUNK // rows] for array in padded)).cpu())
        return numpy.concatenate(vectors)

    return encode


def spacy_transformers(encoder: str, device: str) -> Encode:
    import spacy
    from thinc.api import get_current_ops

    nlp, ops = spacy.blank("en"), get_current_ops()
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    nlp.initialize()

    def encode(texts: list[str], size: int) -> numpy.ndarray:
        docs = nlp.pipe(texts, batch_size=size)
        return ops.to_numpy(ops.xp.stack([doc._.trf_data.tensors[0][0, 0].copy() for doc in docs]))

    return encode


def transformers(encoder: str, device: str, workers: int = 1) -> Encode:
    import torch

    if device == "cpu":
        torch.set_num_threads(CORES // workers)
    forward = load_torch(encoder, device, "bfloat16")

    def join(vectors: list[torch.Tensor]) -> numpy.ndarray:
        return torch.cat(vectors).float().cpu().numpy()

    return length_sorted(encoder, lambda batch: forward(**pad(batch)), workers, join)


def onnxruntime(encoder: str, device: str, workers: int) -> Encode:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = CORES // workers
    session = InferenceSession(exported(encoder, "int8.onnx"), options)
    return length_sorted(encoder, lambda batch: session.run(None, pad(batch))[0], workers)


def openvino(encoder: str, device: str, workers: int, file: str) -> Encode:
    """Whatever is not int8 runs in the fastest precision that the processor has."""
    from threading import local

    from openvino import Core

    config = {"NUM_STREAMS": workers, "INFERENCE_NUM_THREADS": CORES}
    model, thread = Core().compile_model(exported(encoder, file), "CPU", config), local()

    def forward(batch: Batch) -> numpy.ndarray:
        if not hasattr(thread, "request"):
            thread.request = model.create_infer_request()
        return thread.request.infer(pad(batch))[0]

    return length_sorted(encoder, forward, workers)


def ctranslate2(encoder: str, device: str, workers: int) -> Encode:
    from ctranslate2 import Encoder

    threads = {"inter_threads": workers, "intra_threads": CORES // workers}
    model = Encoder(exported(encoder, "ctranslate2"), compute_type="int8", **threads)

    def forward(batch: Batch) -> numpy.ndarray:
        return numpy.asarray(model.forward_batch(batch).last_hidden_state)[:, 0].copy()

    return length_sorted(encoder, forward, workers)
