from types import SimpleNamespace

import pytest

from spacy_turnda.conversation import Conversation, Utterance
from spacy_turnda.signals import SignalSettings, add_signals


@pytest.fixture
def align(tmp_path):
    """Write `files`, and align them to utterances given as (speaker, time of sending)."""

    def align(files, said, name="s1", **settings):
        for file, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / file).write_bytes(data)
        talk = Conversation(name, [Utterance("Hm.", who, time) for who, time in said])
        notes = []
        list(add_signals([talk], SignalSettings(folder=str(tmp_path), **settings), notes.append))
        signals = [utterance.signals or {} for utterance in talk.utterances]
        return SimpleNamespace(
            signals=signals,
            notes="\n".join(notes),
            of=lambda key: [found.get(key) for found in signals],
        )

    return align
