"""Tiny random models, built offline. Fixtures import torch late, so other tests start fast."""

import os
import shutil
import string

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"

WORDS = "yes no yeah okay right well so did it is the you we arrive what thanks red blue again"
TINY_ACTS = ["answer", "backchannel", "question", "statement"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def tiny_tokenizer():
    """A cased WordPiece tokenizer that knows a few words and spells out the rest."""
    from transformers import BertTokenizer

    characters = string.ascii_letters + string.digits + string.punctuation
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *characters]
    tokens += [f"##{character}" for character in string.ascii_letters + string.digits]
    return BertTokenizer({token: id for id, token in enumerate(tokens)}, do_lower_case=False)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, tiny_tokenizer):
    """The folder of a random BERT: two layers, 32 wide."""
    import torch
    from transformers import BertConfig, BertModel

    config = BertConfig(
        vocab_size=len(tiny_tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        # At the usual 0.02, every text would get nearly the same [CLS] vector.
        initializer_range=0.2,
    )
    folder = tmp_path_factory.mktemp("tiny-encoder")
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    tiny_tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def make_pipeline(tiny_encoder):
    """Builds an untrained pipeline on the tiny encoder. Keywords are the model's settings.

    Its acts, topics, roles and signals are those of `conversations`, or else just TINY_ACTS.
    """
    import spacy
    from spacy.training import Example

    from spacy_turnda import Utterance, make_docs

    def make(conversations=None, *, encoder=tiny_encoder, precision="float32", **settings):
        transformer = {
            "@architectures": "spacy-transformers.TransformerModel.v3",
            "name": str(encoder),
            "get_spans": {"@span_getters": "spacy-transformers.doc_spans.v1"},
        }
        nlp = spacy.blank("en")
        model = {"transformer": transformer, **settings}
        nlp.add_pipe("turn_dialogue_act", config={"model": model, "precision": precision})
        conversations = conversations or [[Utterance("so", act=act) for act in TINY_ACTS]]
        docs = [doc for conversation in conversations for doc in make_docs(nlp, conversation)]
        spacy.util.fix_random_seed(0)
        nlp.initialize(lambda: [Example(doc, doc) for doc in docs])
        return nlp

    return make


@pytest.fixture(scope="session")
def tiny_pipeline(tmp_path_factory, make_pipeline):
    """The folder of a saved, untrained pipeline, whose scores depend on text and context."""
    folder = tmp_path_factory.mktemp("tiny-pipeline")
    make_pipeline().to_disk(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    off = ["gpu", "quic", "background-networking", "component-update", "sync"]
    for flag in ["headless", "window-size=1360,1000", *(f"disable-{name}" for name in off)]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
