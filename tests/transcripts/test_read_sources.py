import io
import subprocess
import sys

import pytest

from spacy_turnda.errors import InputError
from spacy_turnda.transcripts import find_transcripts, read_conversations, source


def test_a_folder_is_read_in_natural_order_and_says_what_it_skipped(write, tmp_path):
    for name in ("day 10.txt", "day 2.txt", "more/a.txt", ".hidden.txt", "README.txt", "a.mp4"):
        write(name, "Ana: Hi.")
    write("settings.json", '{"theme": "dark"}')
    write("bad.jsonl", "{oops}")
    notes, errors = [], []
    found = list(read_conversations(tmp_path, on_note=notes.append, on_error=errors.append))
    assert [conversation.id for conversation in found] == ["day 2", "day 10", "a"]
    assert found[0].file == str(tmp_path / "day 2.txt")
    assert [(error.file, error.line) for error in errors] == [(str(tmp_path / "bad.jsonl"), 1)]
    assert "README.txt, a.mp4" in notes[0]
    assert "settings.json: skipped" in notes[1]


def test_a_file_named_twice_is_listed_once(write, tmp_path):
    path = write("a.txt", "Ana: Hi.")
    assert find_transcripts([tmp_path, str(path)]) == [path]


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        list(read_conversations(tmp_path / "gone.csv"))


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_WHOLE_BYTES", 4)
    with pytest.raises(InputError, match="holds more than"):
        read("a.txt", "Ana: Hi.")


@pytest.mark.parametrize(
    "content",
    [
        "Ana: Hi.",
        "speaker,text\nAna,Hi.",
        '{"speaker": "Ana", "text": "Hi."}',
        "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>Hi.",
    ],
)
def test_standard_input_is_recognised_by_content(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    (conversation,) = read_conversations("-")
    assert conversation.id == "stdin"
    assert [(said.speaker, said.text) for said in conversation.utterances] == [("Ana", "Hi.")]


def test_small_text_files_need_only_the_standard_library(write, tmp_path):
    write("a.txt", "Zoë: Hi.")
    write("b.csv", "speaker,text\nAna,Hi.")
    write("c.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHi.")
    code = (
        "import sys; before = set(sys.modules)\n"
        "from spacy_turnda import read_conversations\n"
        "assert len(list(read_conversations(sys.argv[1]))) == 3\n"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path]).split() == [
        b"spacy_turnda"
    ]
