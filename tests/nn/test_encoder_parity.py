"""Our forward pass against transformers' own, on tiny random encoders."""

import copy

import pytest
import spacy
import torch
from transformers import AutoConfig, AutoModel

from spacy_turnda import Utterance
from spacy_turnda.nn.bert import PackedBert
from spacy_turnda.nn.encoder import Memo, pack_if_exact
from spacy_turnda.nn.network import Passage
from spacy_turnda.nn.packing import Packing
from spacy_turnda.nn.tokens import Group
from spacy_turnda.pipeline.component import find_component

TEXTS = ["Did it arrive?", "yes", "", "no", "yes", "Somewhere beyond any sliding window. " * 3]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SPECIAL_IDS = {"pad_token_id": 0, "cls_token_id": 2, "sep_token_id": 3}
ARCHITECTURES = {
    "bert": {},
    "roberta": {},
    "distilbert": {"hidden_dim": 64},
    "mpnet": {},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "modernbert": {"local_attention": 8, "bos_token_id": 2, "eos_token_id": 3, **SPECIAL_IDS},
}
CPU = torch.device("cpu")


def random_model(kind, **changes):
    settings = SIZES | {"vocab_size": 200, "intermediate_size": 64, "initializer_range": 0.2}
    config = AutoConfig.for_model(kind, **settings | ARCHITECTURES[kind] | changes)
    torch.manual_seed(0)
    model = AutoModel.from_config(config).eval()
    # Biases start at 0 and norms at 1, which would hide a mix-up between them.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return model


@pytest.fixture
def build(make_pipeline, tiny_tokenizer, tmp_path):
    def build(model, **settings):
        model.save_pretrained(tmp_path / "encoder")
        tiny_tokenizer.save_pretrained(tmp_path / "encoder")
        return make_pipeline(encoder=tmp_path / "encoder", **settings)

    return build


def cls_vectors(nlp):
    encoder = find_component(nlp).tagger.network.encoder
    return encoder(encoder.group([TEXTS], [[0] * len(TEXTS)]), Memo(), train=False, exact=True)


def padded_vectors(model, tokenizer):
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt", return_token_type_ids=False)
    return model(**batch).last_hidden_state[:, 0]


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_vectors_match_transformers_before_and_after_saving(kind, build, tiny_tokenizer, tmp_path):
    model = random_model(kind)
    nlp = build(model)
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "encoder").rename(tmp_path / "gone")
    for pipeline in (nlp, spacy.load(tmp_path / "saved")):
        transformer = find_component(pipeline).tagger.network.encoder.transformer
        assert isinstance(transformer, PackedBert) == (kind in ("bert", "roberta"))
        expected = padded_vectors(model, tiny_tokenizer)
        torch.testing.assert_close(cls_vectors(pipeline), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_gradients_match_transformers(kind, build, tiny_tokenizer):
    model = random_model(kind)
    nlp = build(model)
    direction = torch.randn(len(TEXTS), 32)
    cls_vectors(nlp).backward(direction)
    padded_vectors(model, tiny_tokenizer).backward(direction)
    # Pack transformers' gradients as if they were weights, to give them our names.
    for name, parameter in model.named_parameters():
        unused = parameter.grad is None or "token_type" in name
        parameter.data = torch.zeros_like(parameter) if unused else parameter.grad
    ours = find_component(nlp).tagger.network.encoder.transformer
    torch.testing.assert_close(
        {name: parameter.grad.to_dense() for name, parameter in ours.named_parameters()},
        dict(PackedBert.from_transformers(model).state_dict()),
        atol=1e-3,
        rtol=1e-3,
    )


@pytest.mark.parametrize("change", [{"hidden_act": "relu"}, {"is_decoder": True}])
def test_a_bert_that_only_looks_packable_falls_back(change, build, tiny_tokenizer):
    model = random_model("bert", **change)
    expected = padded_vectors(model, tiny_tokenizer)
    torch.testing.assert_close(cls_vectors(build(model)), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["mpnet", "modernbert"])
def test_short_texts_are_not_padded_to_a_long_one(kind):
    model, shapes = random_model(kind), []
    groups = [Group((2, word, 3)) for word in range(5, 25)] + [Group((2, *range(5, 65), 3))]
    expected = [model(torch.tensor([group.ids])).last_hidden_state[0, 0] for group in groups]
    model.register_forward_pre_hook(
        lambda _, __, given: shapes.append(given["attention_mask"].shape), with_kwargs=True
    )
    vectors = pack_if_exact(model)(Packing(groups, CPU))
    assert shapes == [(20, 3), (1, 62)]
    torch.testing.assert_close(vectors, torch.stack(expected), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert"])
def test_a_window_gives_each_utterance_its_own_row(kind):
    model = random_model(kind)
    windows = [Group((2, 5, 3, 2, 6, 7, 3), (0, 3), (0, 1)), Group((2, 9, 3), (0,), (0,))]
    expected = [
        model(torch.tensor([window.ids])).last_hidden_state[0, list(window.starts)]
        for window in windows
    ]
    vectors = pack_if_exact(copy.deepcopy(model))(Packing(windows, CPU))
    torch.testing.assert_close(vectors, torch.cat(expected), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_only_the_top_layer_gets_gradients_and_training_leaves_no_dropout_on(kind, build):
    nlp = build(random_model(kind), tuned_layers=1)
    network, before = find_component(nlp).tagger.network, cls_vectors(nlp)
    network([Passage([Utterance(text) for text in TEXTS])], drop=0.1).logits.sum().backward()
    transformer = network.encoder.transformer
    tuned = {parameter for parameter in transformer.parameters() if parameter.grad is not None}
    assert tuned == set(transformer.layers[1].parameters())
    assert torch.equal(cls_vectors(nlp), before)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_a_half_precision_checkpoint_trains_in_float32(kind, dtype, build):
    network = find_component(build(random_model(kind).to(dtype))).tagger.network
    network([Passage([Utterance("yes"), Utterance("no")])], drop=0.1).logits.sum().backward()
    gradients = [p.grad.to_dense() for p in network.encoder.parameters() if p.grad is not None]
    assert {gradient.dtype for gradient in gradients} == {torch.float32}
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("kind", ["roberta", "mpnet"])
def test_a_long_text_fits_an_encoder_with_few_positions(kind, build):
    nlp = build(random_model(kind, max_position_embeddings=20))
    assert nlp("yes no " * 100)._.dialogue_act
