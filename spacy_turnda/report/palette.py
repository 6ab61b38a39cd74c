"""A colour for each act. Colour only supports the name, which is always shown as well."""

from collections.abc import Iterable
from itertools import chain, repeat

from ..metrics import NO_ACT

# Related acts share a hue. Lightness keeps every pair apart in the three common colour blindnesses.
_BUNDLED = {
    "statement": "#a3c0df",
    "assessment": "#2e5e9e",
    "yes-no-question": "#ffce50",
    "open-question": "#d77c01",
    "request": "#4a227d",
    "suggestion": "#9666c8",
    "commitment": "#c48ace",
    "agreement": "#008485",
    "disagreement": "#ab0a00",
    "backchannel": "#9deca1",
    "thanks": "#f59fa3",
    "apology": "#bf4f64",
    "greeting": "#b7ba44",
    "closing": "#475737",
    "stall": "#d6d7df",
    "fragment": "#8e9594",
}
# Paul Tol's colour-blind-safe "muted" and "light" schemes.
_OTHERS = (
    "#88ccee #cc6677 #332288 #ddcc77 #117733 #882255 #44aa99 #999933 #aa4499 "
    "#77aadd #ee8866 #eedd88 #ffaabb #99ddff #44bb99 #bbcc33 #aaaa00"
)
_GREY = "#b4b7bb"


def act_colours(acts: Iterable[str]) -> dict[str, str]:
    """Colours in legend order. Give a custom model's commonest acts first: the rest share grey."""
    acts = list(acts)
    if NO_ACT in acts:
        return act_colours(act for act in acts if act != NO_ACT) | {NO_ACT: _GREY}
    if _BUNDLED.keys() >= set(acts):
        return {act: colour for act, colour in _BUNDLED.items() if act in acts}
    return dict(zip(acts, chain(_OTHERS.split(), repeat(_GREY)), strict=False))
