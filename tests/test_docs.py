"""The examples in the documentation run, and print the documented output."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parent.parent
PAGES = [
    PROJECT_ROOT / "README.md",
    *sorted(PROJECT_ROOT.glob("docs/*.md")),
    *sorted(PROJECT_ROOT.glob("plugins/*/*.md")),
]
CLI_PAGE = PROJECT_ROOT / "docs" / "cli.md"


def extract_code_blocks(page, language):
    """Return the contents of the fenced code blocks in `page` that are marked as `language`."""
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_shell_script(script):
    """Run `script` in bash, assert that every command succeeds, and return stdout and stderr."""
    # A shell function tests this checkout even if another `treecraft` is on PATH.
    function_definition = f'treecraft() {{ {shlex.quote(sys.executable)} -m treecraft "$@"; }}'
    process = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", f"{function_definition}\n{script}"],
        env=os.environ | {"PYTHONPATH": str(PROJECT_ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert process.returncode == 0, process.stdout
    return process.stdout


@pytest.fixture(autouse=True)
def _enter_working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory that contains a copy of examples/."""
    shutil.copytree(PROJECT_ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if extract_code_blocks(page, "pycon")],
    ids=lambda page: str(page.relative_to(PROJECT_ROOT)),
)
def test_pycon_blocks_print_documented_output(page):
    source = "\n".join(extract_code_blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(source, {"__name__": "docs"}, page.name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert result.attempted
    assert not result.failed


def test_sh_blocks_of_cli_page_succeed():
    scripts = extract_code_blocks(CLI_PAGE, "sh")
    assert scripts
    for script in scripts:
        run_shell_script(script)


def test_console_blocks_of_cli_page_print_documented_output():
    transcript = "".join(extract_code_blocks(CLI_PAGE, "console"))
    examples = re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]
    assert examples
    for example in examples:
        command_line, _, expected_output = example.partition("\n")
        assert run_shell_script(command_line) == expected_output
