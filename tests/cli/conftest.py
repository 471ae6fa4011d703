import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.model.sample_models import build_classifier
from treecraft import save
from treecraft.cli import main


class CommandResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture(autouse=True)
def _enter_working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory with the example files, boats.json and boats.csv."""
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    save("boats.json", build_classifier())
    Path("boats.csv").write_text("id,boat,wind,sky,y\n007,dinghy,3,,b\n008,dinghy,9,grey,a\n")


@pytest.fixture
def run_command(capfd):
    """A function that runs a command line in this process and returns its CommandResult."""

    def run_command(command_line):
        return CommandResult(main(command_line.split()), *capfd.readouterr())

    return run_command


@pytest.fixture
def run_failing_command(run_command):
    """A function that asserts that a command line fails without output, and returns its error."""

    def run_failing_command(command_line, exit_code=1):
        result = run_command(command_line)
        assert (result.exit_code, result.stdout) == (exit_code, "")
        return result.stderr[result.stderr.index("error: ") :]

    return run_failing_command
