import pytest

from spacy_turnda.transcripts import read_conversations


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The utterances of a file with this name and content."""

    def read(name, content, **options):
        conversations = read_conversations(write(name, content), **options)
        return [said for conversation in conversations for said in conversation.utterances]

    return read


@pytest.fixture
def talk(read):
    """The same, each as "speaker|text"."""
    return lambda *file, **options: [f"{u.speaker}|{u.text}" for u in read(*file, **options)]
