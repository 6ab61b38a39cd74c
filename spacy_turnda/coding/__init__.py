"""Training and validating on a coding scheme of one's own. docs/own-codes.md is the guide."""

from ..lazy import import_on_use

# `turnda check` does without torch, which training and validating import.
_HOMES = {
    "..mapping": "Mapping",
    ".checking": "check",
    ".dataset": "CodedSet read_coded",
    ".fitting": "train",
    ".preparing": "prepare",
    ".recipe": "Recipe",
    ".validation": "Evaluation crossval evaluate",
}
__getattr__, __all__ = import_on_use(__name__, _HOMES)
