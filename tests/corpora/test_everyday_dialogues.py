import pytest

from spacy_turnda.corpora import read_corpus
from spacy_turnda.corpora.everyday import read_everyday
from spacy_turnda.errors import InputError

DIALOGUE = "# At the desk\n\nAna|greeting|Hello.\r\n Ben | Request | Type a|b, it’s quick.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_dialogue_is_read(tmp_path, encoding):
    (tmp_path / "everyday").mkdir()
    (tmp_path / "everyday" / "a.txt").write_bytes(DIALOGUE.encode(encoding))
    (dialogue,) = (c for split in read_corpus("everyday", tmp_path).values() for c in split)
    assert [(u.speaker, u.act, u.text, u.line) for u in dialogue.utterances] == [
        ("Ana", "greeting", "Hello.", 3),
        ("Ben", "request", "Type a|b, it’s quick.", 4),
    ]


def test_a_title_keeps_its_split_wherever_it_stands(tmp_path):
    def dev_texts(numbers):
        (tmp_path / "a.txt").write_text("".join(f"# Call {n}\nA|statement|{n}\n" for n in numbers))
        splits = read_everyday(tmp_path)
        assert splits["test"] == []
        return {dialogue.utterances[0].text for dialogue in splits["dev"]}

    dev = dev_texts(range(500))
    assert 30 < len(dev) < 70
    assert dev < dev_texts(reversed(range(1000)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# T\nA|question|Why?", "line 2: unknown act 'question'"),
        ("# T\n\nA: Hello.", "line 3: expected 'speaker"),
        ("# T\nA|greeting|", "line 2: expected 'speaker"),
        ("A|greeting|Hello.", "line 1: expected '# title'"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match=f"a.txt, {message}"):
        read_everyday(tmp_path)


def test_another_encoding_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text(DIALOGUE, "utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_everyday(tmp_path)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no \.txt dialogues"):
        read_everyday(tmp_path)
