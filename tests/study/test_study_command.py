import json
import random
from pathlib import Path

import pytest

from spacy_turnda.cli.app import main


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    """Ten lessons whose student lowers a brow in the second before asking, on a late camera."""
    monkeypatch.chdir(tmp_path)
    Path("faces").mkdir()
    rng = random.Random(0)
    rows = ["lesson,speaker,start,text,act"]
    for lesson in range(10):
        acts = rng.choices(["<i>[red]ask", "tell"], k=20)
        frames = ["timestamp, AU04_c"]
        for turn, act in enumerate(acts):
            rows += [f"L{lesson},tutor,{turn * 8 + 3},Go on,prompt"]
            rows += [f"L{lesson},student,{turn * 8 + 7.5},Like this,{act}"]
            for second in range(8):
                low = (act != "tell" and rng.random() < 0.95) if second == 7 else rng.random() < 0.2
                frames.append(f"{turn * 8 + second + 500}, {low and second != 6:d}")
        Path(f"faces/L{lesson}.student.csv").write_text("\n".join(frames))
    Path("lessons.csv").write_text("\n".join(rows))


def study(*args):
    with pytest.raises(SystemExit) as stop:
        main(["study", "lessons.csv", *args])
    return stop.value.code


def test_files_in_and_table_json_and_page_out(capsys):
    options = "--signals faces --clock-offset -500 --role student --json s.json --html s.html"
    assert study(*options.split()) == 0
    out, err = capsys.readouterr()
    ask = json.loads(Path("s.json").read_text())["acts"]["<i>[red]ask"]
    assert ask["with"]["accuracy"] > 0.9 > 0.7 > ask["without"]["accuracy"]
    assert ask["p"] < 0.01 and ask["selected"][0]["feature"] == "AU04@1s"
    assert "<i>[red]ask" in out and "+AU04@1s" in out
    assert "Earlier acts are gold" in out and "Syntax is left out" in out
    assert "Signal AU04: known for 200 of 400 utterances (50%)" in err
    page = Path("s.html").read_text()
    assert "&lt;i&gt;[red]ask" in page and "<i>" not in page and "▲ AU04@1s" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --signals"),
        ("--signals nowhere", "not a folder"),
        ("--signals faces --json s.json", "clocks do not overlap"),
        ("--signal-column mood", "No utterance has the signal: mood"),
        ("--timing --json lessons.csv", "one of the inputs"),
        ("--timing --parser nothing_like_it", "Cannot load the parser"),
    ],
)
def test_mistakes_are_named_and_write_nothing(capsys, options, message):
    assert study(*options.split()) != 0
    assert message in capsys.readouterr().err
    assert {path.name for path in Path().iterdir()} == {"faces", "lessons.csv"}
