"""The dev script, against stand-ins for Python that note how they were called."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX scripts")


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("folder", ["bin", "Scripts"])
@pytest.mark.parametrize("has_old_venv", [False, True])
def test_venv_is_made_once_in_either_layout(folder, has_old_venv, tmp_path):
    for name in "dev", "setup.cfg":
        shutil.copy(ROOT / name, tmp_path)
    program(tmp_path / "made" / folder / "python", "true")
    program(tmp_path / "made" / folder / "pytest", "echo tested")
    make = "echo made; rm -rf .venv; cp -r made .venv"
    program(tmp_path / "python", f'if [ "$2" = venv ]; then {make}; fi')
    if has_old_venv:
        program(tmp_path / ".venv" / folder / "python", "false")
    environment = os.environ | {"PYTHON": str(tmp_path / "python")}
    for expected in ["made", "tested"], ["tested"]:
        command = ["bash", tmp_path / "dev", "test"]
        output = subprocess.check_output(command, env=environment, text=True)
        assert output.split() == expected


def test_example_saves_its_plots(tmp_path):
    command = [sys.executable, ROOT / "docs" / "run_example.py", "pursuit"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("build/examples/pursuit-*.png"))) == 2
