"""Reading a transcript that arrives as bytes."""

import os
from contextlib import ExitStack
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from ..conversation import Conversation
from ..errors import InputError
from ..transcripts import read_conversations
from ..transcripts.formats import SUFFIXES
from .limits import MAX_UTTERANCES


def read_upload(content: bytes, name: str) -> list[Conversation]:
    """`name` hints at the format and titles the report. It is never used as a path."""
    suffix = PurePath(name).suffix.lower()
    conversations, count = [], 0
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory()), "transcript")
        path = path.with_suffix(suffix if suffix in SUFFIXES else "")
        # The readers need a path. On Linux it leads to memory, and no word touches a disk.
        if hasattr(os, "memfd_create"):
            descriptor = os.memfd_create("transcript")
            stack.callback(os.close, descriptor)
            path.symlink_to(f"/proc/self/fd/{descriptor}")
        path.write_bytes(content)
        try:
            for conversation in read_conversations(path):
                if (count := count + len(conversation.utterances)) > MAX_UTTERANCES:
                    cause = f"has over {MAX_UTTERANCES:,} utterances; use turnda label"
                    raise InputError(name, cause)
                conversation.file = name
                conversations.append(conversation)
        except InputError as error:
            raise InputError(name, error.cause, error.line) from None
    return conversations
