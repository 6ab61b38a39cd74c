"""Public names that are imported on first use. A package's `__init__.pyi` gives their types."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def import_on_use(package: str, homes: dict[str, str]) -> tuple[Callable[[str], Any], list[str]]:
    """A package's `__getattr__` and `__all__`. `homes` gives each module's names, with spaces."""
    modules = {name: module for module, names in homes.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name], package), name)

    return find, sorted(modules)
