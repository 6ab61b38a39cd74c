"""Which acts does a signal help to recognise? The method of Boyer et al. (2011)."""

from .comparison import run_study

__all__ = ["run_study"]
