"""How signals are named in `Utterance.signals`."""

import re
from functools import lru_cache
from unicodedata import normalize

HISTORY = 3
"""How many earlier utterances and task actions count."""


def plain_name(text: object) -> str:
    """One spelling for each label: `Head  Nod` is `head nod`, and `au4` is `AU04`."""
    if isinstance(text, float) and text.is_integer():
        text = int(text)
    words = normalize("NFKC", "" if text is None else str(text)).casefold().split()
    name = " ".join(words).rstrip(".")
    unit = re.fullmatch(r"au[ _-]?(\d\d?)(_[rc])?", name)
    return f"AU{unit[1]:0>2}" if unit else name


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """For matching files, speakers and headers whatever their case and separators."""
    return re.sub(r"(?:[^\w.]|_)+", " ", normalize("NFKC", name).casefold()).strip()


def earlier(name: str, back: int) -> str:
    return f"{name}[-{back}]" if back else name


def windowed(name: str, seconds: float) -> str:
    return f"{name}@{seconds:g}s"


def is_windowed(name: str) -> bool:
    return bool(re.search(r"@[\d.]+s(\[-\d\])?$", name))


def is_task(name: str) -> bool:
    return name.startswith("task:")


def family(name: str) -> str:
    """What a signal measures: `AU04`, `task` or `emotion`, without its window or category."""
    if is_windowed(name):
        return name.rpartition("@")[0]
    return "task" if is_task(name) else name.partition("=")[0]
