"""Training and validating on a coding scheme of one's own. docs/own-codes.md is the guide."""

from .checking import check
from .dataset import CodedSet, read_coded
from .fitting import Recipe, train
from .mapping import Mapping
from .preparing import prepare
from .validation import Evaluation, crossval, evaluate

__all__ = [
    "CodedSet",
    "Evaluation",
    "Mapping",
    "Recipe",
    "check",
    "crossval",
    "evaluate",
    "prepare",
    "read_coded",
    "train",
]
