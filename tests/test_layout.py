"""The package's layers, and what setup.cfg promises about it."""

import ast
import subprocess
import sys
from configparser import ConfigParser
from graphlib import TopologicalSorter
from importlib.metadata import EntryPoint
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "spacy_turnda"
SETUP = ConfigParser()
SETUP.read(ROOT / "setup.cfg")

# A module imports from its own part, and from rows above it.
ROWS = [
    "conversation errors acts lazy stopping",
    "locations locking transcripts corpora",
    "signals mapping",
    "nn",
    "metrics",
    "study tagger",
    "training",
    "pipeline",
    "coding",
    "report",
    "archive",
    "cli service workflow",
]
ROW = {part: number for number, row in enumerate(ROWS) for part in row.split()}
BARRED = {
    "nn": {"spacy", "thinc"},
    "tagger": {"spacy", "thinc"},
    "metrics": {"nn", "torch"},
    "study": {"nn", "torch"},
}
REGISTERED = [
    (group, *(side.strip() for side in line.split("=")))
    for group, lines in SETUP["options.entry_points"].items()
    for line in lines.strip().splitlines()
    if group != "console_scripts"
]


def imported_names(file):
    package = ".".join(file.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_modules_import_only_from_rows_above():
    faults = []
    for file in PACKAGE.rglob("*.py"):
        part = Path(file.relative_to(PACKAGE).parts[0]).stem
        if part.startswith("__"):
            continue
        assert part in ROW, f"{part} has no row"
        for name in imported_names(file):
            ours = name.startswith("spacy_turnda.")
            target = name.split(".")[ours]
            below = ours and target != part and ROW.get(target, len(ROWS)) >= ROW[part]
            # Commands start the service and the workflow's steps.
            launches = part == "cli" and target in ROWS[-1].split()
            if (below and not launches) or target in BARRED.get(part, ()):
                faults.append(f"{file.relative_to(ROOT)} imports {name}")
    assert not faults


def test_no_modules_import_each_other_in_a_circle():
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in PACKAGE.rglob("*.py")
    }
    imports = {
        module: {
            name if name in files else name.rpartition(".")[0] for name in imported_names(file)
        }
        for module, file in files.items()
    }
    assert set(TopologicalSorter(imports).static_order()) >= files.keys()


def test_setup_lists_every_package():
    found = {".".join(file.relative_to(ROOT).parts[:-1]) for file in PACKAGE.rglob("*.py")}
    assert set(SETUP["options"]["packages"].split()) == found | {"spacy_turnda.configs"}


@pytest.mark.parametrize("group, name, target", REGISTERED, ids=[row[1] for row in REGISTERED])
def test_every_entry_point_resolves(group, name, target):
    import spacy

    assert callable(EntryPoint(name, target, group).load())
    assert callable(spacy.registry.get(group.split("_", 1)[1], name))


def test_every_registered_name_has_an_entry_point():
    registered = {
        decorator.args[0].value
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        for decorator in getattr(node, "decorator_list", ())
        if ast.unparse(decorator).startswith(("registry.", "Language.factory"))
    }
    assert registered == {name for _, name, _ in REGISTERED}


def test_spacy_blank_stays_light_and_the_component_needs_no_import():
    script = """
import sys, spacy
nlp = spacy.blank("en")
print(*(name.partition(".")[2] for name in sys.modules if name.startswith("spacy_turnda.")))
nlp.add_pipe("turn_dialogue_act")
assert nlp("Did it arrive?")._.dialogue_act
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    light = {"conversation", "errors", "lazy", "pipeline", "pipeline.factory"}
    assert set(output.split()) <= light
