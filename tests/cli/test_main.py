import os
import pty
import subprocess
import sys
import warnings
from contextlib import suppress

import pytest

import treecraft
from tests.model.sample_models import build_chain_model

TREECRAFT = [sys.executable, "-m", "treecraft"]


def test_main_prints_warning_on_one_line(run_command, monkeypatch):
    catalogue = treecraft.catalogue()

    def warn_and_return_catalogue():
        warnings.warn("two\nlines \x1b[0m", treecraft.TreecraftWarning, stacklevel=1)
        return catalogue

    monkeypatch.setattr(treecraft, "catalogue", warn_and_return_catalogue)
    assert run_command("plugins").stderr == "warning: two lines \\x1b[0m\n"


def test_main_exits_130_silently_on_keyboard_interrupt(run_command, monkeypatch):
    def raise_keyboard_interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(treecraft, "catalogue", raise_keyboard_interrupt)
    assert run_command("plugins") == (130, "", "")


@pytest.mark.parametrize("command_line", ["show deep.json", "--help"])
def test_main_exits_141_silently_on_broken_pipe(command_line):
    treecraft.save("deep.json", build_chain_model(500))
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as broken_pipe:
        command = [*TREECRAFT, *command_line.split()]
        process = subprocess.run(command, stdout=broken_pipe, stderr=subprocess.PIPE)
    assert (process.stderr, process.returncode) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="requires /dev/full")
def test_main_prints_one_error_when_disk_is_full():
    with open("/dev/full", "wb") as full_device:
        command = [*TREECRAFT, "show", "boats.json"]
        process = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE)
    assert process.returncode == 1
    assert process.stderr == b"error: Cannot write the result: No space left on device.\n"


@pytest.mark.parametrize(
    ("command_line", "slow_modules"),
    [("fit --help", {"attrs", "numpy", "rich"}), ("show boats.json", {"numba", "numpy", "rich"})],
)
def test_main_skips_slow_imports_for_help_and_show(command_line, slow_modules):
    script = "import sys; from treecraft.cli import main; assert not main(); print(*sys.modules)"
    stdout = subprocess.check_output(
        [sys.executable, "-c", script, *command_line.split()], text=True
    )
    assert not slow_modules & set(stdout.split())


def test_main_shows_colour_and_progress_on_terminal():
    reader_descriptor, terminal = pty.openpty()
    command = [*TREECRAFT, "grow", "restaurant.csv", "-t", "WillWait"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    output = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        # On Linux, the read raises OSError when the process closes the terminal.
        with suppress(OSError), open(reader_descriptor, "rb", buffering=0) as reader:
            while chunk := reader.read(4096):
                output += chunk
    assert process.returncode == 0
    assert b"growing" in output
    assert "\x1b[2m├── \x1b[0mPatrons = Full".encode() in output
