"""The model as one object, with no spaCy. Every interface labels through it."""

from .inputs import Scheme
from .tagger import Tagger, choose_device

__all__ = ["Scheme", "Tagger", "choose_device"]
