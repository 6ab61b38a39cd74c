import csv
import json
import random

import pytest
import spacy

from spacy_turnda.cli.app import main


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


def test_what_check_suggests_is_a_mapping_file(tmp_path, capsys):
    data = tmp_path / "a.csv"
    data.write_text("speaker,text,act\nT,a,1: Ask\nT,b,1: Ask\nT,c,1\nS,\x1b[2Jd,\x1b[2Jx\n")
    assert run("check", data) == 0
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    (tmp_path / "m.yml").write_text(shown[shown.rindex("acts:") :])
    assert run("check", data, "--mapping", tmp_path / "m.yml", "--json", tmp_path / "f.json") == 0
    assert json.loads((tmp_path / "f.json").read_text())["acts"]["1: Ask"]["rows"] == 3


def test_train_starts_from_the_bundled_model_and_evaluate_reports(lessons, tmp_path):
    model, page = tmp_path / "model", tmp_path / "page.html"
    assert run("train", lessons, "-o", model, "--epochs", 1, "--set", "training.dropout=0.3") == 0
    assert spacy.load(model).config["training"]["dropout"] == 0.3
    new = tmp_path / "new.csv"
    new.write_text("speaker,text,act\nT,before,Question\nT,<script>x</script>,<b>Joke\n")
    assert run("evaluate", new, "--model", model, "--html", page) == 0
    html = page.read_text()
    assert "&lt;script&gt;x" in html and "before" in html
    assert "<script>" not in html and "<b>Joke" not in html


def test_crossval_writes_predictions_beside_the_users_columns(lessons, tiny_pipeline, tmp_path):
    rows, figures = tmp_path / "rows.csv", tmp_path / "figures.json"
    quick = ["--start-from", tiny_pipeline, "--epochs", 1, "--folds", 2, "--fold-by", "Tutor"]
    assert run("crossval", lessons, *quick, "-o", rows, "--json", figures) == 0
    table = list(csv.DictReader(rows.read_text().splitlines()))
    assert len({(row["Tutor"], row["fold"]) for row in table}) == 3
    assert {row["input_fold"] for row in table} == {"mine"}
    assert all(row["coded_act"] == row["Teacher Tag"] + row["Student Tag"] for row in table)
    right = sum(row["act"] == row["coded_act"] for row in table)
    assert json.loads(figures.read_text())["accuracy"] == pytest.approx(right / 72)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "{data}/lesson0.csv"], "one of the inputs"),
        (["-o", "rows.pdf"], ".xlsx"),
        (["--json", "{data}/no/such.json"], "Cannot write"),
        (["--folds", "7"], "7 folds from 6"),
        (["--mapping", "{data}/none.yml"], "none.yml"),
        (["--config", "huge"], "Unknown config"),
        (["--start-from", "{data}/none"], "none"),
        (["--set", "dropout"], "NAME=VALUE"),
    ],
)
def test_a_bad_option_gets_a_message(lessons, capsys, options, message):
    assert run("crossval", lessons, *(option.format(data=lessons) for option in options)) != 0
    assert message in capsys.readouterr().err


def test_signal_files_decide_the_act_in_crossval_train_and_label(tiny_pipeline, tmp_path):
    """Everyone says the same, and agrees exactly when they nod."""
    talk, nods, draw = tmp_path / "talk", tmp_path / "nods", random.Random(0)
    talk.mkdir()
    nods.mkdir()
    for number in range(6):
        acts = dict(enumerate(draw.choices(["Agree", "Doubt"], k=24)))
        rows = [f"Ana,{20 * n},{20 * n + 5},okay,{act}\n" for n, act in acts.items()]
        (talk / f"{number}.csv").write_text(
            f"speaker,start,end,text,act\n{''.join(rows)}".replace("okay", f"okay {number}")
        )
        rows = [f"{20 * n + 4},{20 * n + 5},nod\n" for n, act in acts.items() if act == "Agree"]
        (nods / f"{number}.Ana.csv").write_text(f"start,end,label\n{''.join(rows)}")
    options = ["--signals", nods, "--window", 2, "--start-from", tiny_pipeline, "--epochs", 10]
    options += ["--set", "training.optimizer.learn_rate.peak=0.02"]
    options += ["--set", "training.batcher.size=16"]
    figures, model, labels = (tmp_path / name for name in ("f.json", "model", "labels.csv"))
    assert run("crossval", talk, *options, "--folds", 2, "--json", figures) == 0
    assert json.loads(figures.read_text())["kappa"] > 0.9
    assert run("train", talk, *options, "-o", model) == 0
    assert run("label", talk / "5.csv", "--model", model, "--signals", nods, "-o", labels) == 0
    assert [row["act"] for row in csv.DictReader(labels.read_text().splitlines())] == [
        *acts.values()
    ]
