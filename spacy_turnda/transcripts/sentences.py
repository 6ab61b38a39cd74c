"""Where sentences end, in speech as it is transcribed."""

# ruff: noqa: SIM905
import re
from collections.abc import Iterator

_CLOSERS = "\"'”’)\\]»*」"
_END = re.compile(rf"(?<![.?!…])([.?!…]++)[{_CLOSERS}]*+(?=\s)\s*+|[。？！]+[{_CLOSERS}]*\s*")
_WORD = re.compile(r"\w")
_NEVER_LAST = frozenset(
    "mr mrs ms mx dr prof rev hon capt lt sgt gov sen mt vs e.g i.e cf approx".split()
)
_BEFORE_NUMBER = frozenset(
    "no nos fig vol p pp ch sec ext jan feb mar apr jun jul aug sep sept oct nov dec".split()
)
_SHORTENED = re.compile(
    r"(?i:etc|inc|ltd|co|corp|jr|sr|st|ave|dept|(?:[a-z]{1,2}\.)+[a-z])|[A-HJ-Z]"
)
_OPENER = re.compile(
    r"(?:I|We|You|He|She|It|They|That|This|The|There|So|And|But|Then|Now|Well|Okay|OK|Yes|Yeah|No"
    r"|What|Who|When|Where|Why|How|Which|Is|Are|Do|Does|Did|Can|Could|Would|Will|If|Let|Please"
    r"|Thanks|Thank|See|Right|Good|Sorry|My|Our)\b"
)
_CLAUSE_OPENERS = frozenset("so but okay ok well now and then because anyway um uh yeah".split())

MAX_WORDS = 80
"""No utterance that is split or rejoined is longer. Without commas, half of this."""


def split_sentences(text: str) -> list[str]:
    """Cut at sentence ends and line breaks, and cut run-on speech between clauses."""
    pieces: list[str] = []
    for line in text.split("\n"):
        for sentence in _sentences(line.strip()):
            has_room = pieces and len(pieces[-1]) < 1000
            if has_room and not (_WORD.search(sentence) and _WORD.search(pieces[-1])):
                pieces[-1] += f" {sentence}"  # A stray mark or an emoji is no utterance.
            else:
                pieces += _clauses(sentence) if len(sentence) > MAX_WORDS else (sentence,)
    return pieces


def ends_sentence(text: str, following: str) -> bool:
    """Whether a sentence ends between the two."""
    tail = text[-40:]
    line = f"{tail} {following[:12]}"
    return any(
        end.end() == len(tail) + 1 and _is_boundary(line, end, 0) for end in _END.finditer(line)
    )


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line):
        if end.end() < len(line) and _is_boundary(line, end, start):
            yield line[start : end.end()].strip()
            start = end.end()
    if start < len(line):
        yield line[start:]


def _is_boundary(line: str, end: re.Match[str], start: int) -> bool:
    mark, following = end[1], line[end.end() : end.end() + 12]
    if not mark:
        return True
    if mark != "." or end[0].strip() != mark:
        # A trailing off, or a quotation, ends a sentence only if a new one starts.
        runs_on = mark[-1] in ".…" or end[0].strip() != mark
        return not (runs_on and following[0].islower())
    word = line[max(start, end.start() - 20) : end.start()].rpartition(" ")[2].lstrip("(\"'“‘")
    if word.lower() in _NEVER_LAST:
        return False
    if word.lower() in _BEFORE_NUMBER and following[0].isdigit():
        return word == "No" and end.start() - start == 2
    if _SHORTENED.fullmatch(word):
        return bool(_OPENER.match(following))
    is_list_number = word.isdigit() and len(word) < 3 and end.start() == len(word)
    return not is_list_number


def _clauses(sentence: str) -> Iterator[str]:
    words = sentence.split()
    limit = MAX_WORDS if "," in sentence else MAX_WORDS // 2
    if len(words) <= limit:
        yield sentence
        return

    def suitability(index: int) -> tuple[int, int]:
        before, word = words[index - 1], words[index].lower().rstrip(",")
        opens = word in _CLAUSE_OPENERS and before not in _CLAUSE_OPENERS
        return before.endswith((",", ";", ":")) + opens, -abs(index - start - limit // 2)

    start = 0
    while len(words) - start > limit:
        cut = max(range(start + 5, min(start + limit, len(words) - 5)), key=suitability)
        yield " ".join(words[start:cut])
        start = cut
    yield " ".join(words[start:])
