"""Imports point one way, and private names of scikit-learn stay in one file."""

import ast
from pathlib import Path

import pytest

import sklearn_smallsample

PACKAGE = Path(sklearn_smallsample.__file__).parent
LEVELS = [
    {"_core", "_stored"},
    {"_gp", "_table"},
    {"_optimize", "_predictive"},
    {"_linear", "_lssvr", "_pursuit", "_impute"},
    {"_blend"},
    {"_model_selection", "_inspection"},
    {"_plot"},
]
LEVEL = {folder: k for k, folders in enumerate(LEVELS) for folder in folders}
# A migration builds every estimator's state.
SOURCES = [p for p in PACKAGE.glob("*/**/*.py") if p.parent.name != "_stored"]


def imports(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [node for node in nodes if isinstance(node, ast.ImportFrom)]


@pytest.mark.parametrize("folder", sorted(set(LEVEL) - {"_stored"}))
def test_imports_point_down(folder):
    own = [p for p in SOURCES if p.relative_to(PACKAGE).parts[0] == folder]
    assert own
    for path in own:
        for node in imports(path):
            if node.level == len(path.relative_to(PACKAGE).parts):
                target = node.module.partition(".")[0]
                assert LEVEL[target] < LEVEL[folder] or LEVEL[target] == 0, path


def test_private_imports_are_in_one_file():
    found = {
        path.relative_to(PACKAGE).as_posix()
        for path in SOURCES
        for node in imports(path)
        if not node.level and node.module.startswith("sklearn")
        if any("._" in f"{node.module}.{alias.name}" for alias in node.names)
    }
    assert found == {"_core/sklearn.py"}
