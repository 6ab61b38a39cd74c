import shutil
from pathlib import Path

import pytest

from spacy_turnda import Conversation, TurndaError, Utterance
from spacy_turnda.training.run import load_config
from spacy_turnda.workflow import convert, reproduce
from spacy_turnda.workflow.reproduce import EXPERIMENTS

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.mark.parametrize("experiment", EXPERIMENTS[3:], ids=lambda experiment: experiment.name)
def test_each_variant_changes_a_setting_of_the_paper_config(experiment):
    [(setting, value)] = experiment.overrides.items()
    section = load_config("paper", {})
    for key in setting.split("."):
        section = section[key]
    assert section != value


def test_it_trains_only_what_is_missing_and_tabulates_all(tmp_path, monkeypatch, tiny_encoder):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CONFIGS, "configs")
    paper = Path("configs/paper.cfg")
    paper.write_text(paper.read_text().replace("FacebookAI/roberta-base", tiny_encoder.as_posix()))
    said = [Conversation("one", [Utterance("yes", "A", act="answer")])]
    monkeypatch.setattr(convert, "CORPORA", {})
    monkeypatch.setattr(convert, "read_corpus", lambda *_: dict.fromkeys(convert.SPLITS, said))
    skipped = [experiment.name for experiment in EXPERIMENTS[1:]]

    reproduce.reproduce(skipped)
    shutil.rmtree("training")
    reproduce.reproduce(skipped)

    assert not Path("training").exists()
    table = Path("metrics/reproduction.md").read_text()
    assert "| `mrda-paper` | 91.4 | 100.0 (2.5 to 100.0) |" in table
    assert "| `swda-paper` | 83.2 | not run |" in table
    assert Path("metrics/reproduction.png").read_bytes().startswith(b"\x89PNG")


def test_a_misspelt_experiment_is_refused():
    with pytest.raises(TurndaError, match="swda-papr"):
        reproduce.reproduce(["swda-papr"])
