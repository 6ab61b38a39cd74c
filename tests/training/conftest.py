import random

import pytest
import spacy

from spacy_turnda import Conversation, Utterance
from spacy_turnda.pipeline.corpus import write_docbin
from spacy_turnda.training.run import load_config

MODEL = "components.turn_dialogue_act.model"


def toy_conversation(number):
    """The act is the colour said just before and who said it, so words alone tell nothing."""
    draw = random.Random(number)
    utterances, speaker, colour = [], None, None
    for _ in range(draw.randint(8, 24)):
        now = draw.choice(["Ana", "Ben", "Cy"])
        act = f"{'my' if now == speaker else 'your'} {colour}" if colour else "opening"
        speaker, colour = now, draw.choice(["red", "blue"])
        # Lengths differ, so that spaCy's sorting scrambles the order.
        utterances.append(Utterance(" ".join([colour] * draw.randint(2, 4)), speaker, act=act))
    return Conversation(str(number), utterances)


@pytest.fixture(scope="session")
def toy():
    return {
        "train": [toy_conversation(number) for number in range(40)],
        "dev": [toy_conversation(number) for number in range(40, 50)],
    }


@pytest.fixture(scope="session")
def toy_settings(tmp_path_factory, toy, tiny_encoder):
    """Overrides that point a config at the toy task and the tiny encoder."""
    folder = tmp_path_factory.mktemp("toy")
    for split, conversations in toy.items():
        write_docbin(spacy.blank("en"), conversations, folder / f"{split}.spacy")
    return {
        "paths.train": str(folder / "train.spacy"),
        "paths.dev": str(folder / "dev.spacy"),
        f"{MODEL}.transformer.name": str(tiny_encoder),
        "training.batcher.size": 64,
    }


@pytest.fixture
def toy_config(toy_settings, tmp_path, monkeypatch):
    """A shipped config for a run of a few steps. Keywords are the model's settings."""
    monkeypatch.chdir(tmp_path)

    def toy_config(name="small", overrides=(), **model):
        short = {"training.max_steps": 4, "training.eval_frequency": 4}
        model = {f"{MODEL}.{key}": value for key, value in model.items()}
        return load_config(name, toy_settings | short | model | dict(overrides))

    return toy_config
