import inspect
import re
import shlex
from pathlib import Path

import pytest

import treecraft
from treecraft.cli.commands import root_command
from treecraft.cli.option_records import ReadArguments
from treecraft.cli.options import READ_PARAMETERS

COMMAND_NAMES = ["fit", "grow", "predict", "evaluate", "show", "export", "plugins"]
CLI_PAGE = Path(__file__).parents[2] / "docs" / "cli.md"


def parse_options(command_line):
    """Return the parsed values of `command_line` without running its command."""
    command_name, *arguments = shlex.split(command_line)
    root_context = root_command.make_context("treecraft", [])
    command = root_command.commands[command_name]
    return command.make_context(command_name, arguments, parent=root_context).params


def extract_long_flags(text):
    return set(re.findall(r"--[a-z-]+", text))


@pytest.mark.parametrize("command_name", ["", *COMMAND_NAMES])
def test_help_ends_with_examples_that_parse(run_command, command_name):
    exit_code, stdout, _ = run_command(f"{command_name} --help")
    examples = stdout.partition("Examples:\n")[2].splitlines()
    assert exit_code == 0
    assert examples
    for example in examples:
        assert example.split()[1] in ([command_name] if command_name else COMMAND_NAMES)
        if "--help" not in example:
            parse_options(example.removeprefix("  treecraft "))


def test_help_lists_options_by_section(run_command):
    headings = re.findall(r"^(\w+).*:$", run_command("fit -h").stdout, re.MULTILINE)
    assert headings == ["Positional", "Options", "Columns", "Learning", "Reading", "Examples"]


@pytest.mark.parametrize("command_name", COMMAND_NAMES)
def test_cli_page_documents_every_flag(run_command, command_name):
    flags = extract_long_flags(run_command(f"{command_name} --help").stdout)
    assert flags <= extract_long_flags(CLI_PAGE.read_text("utf-8"))


def test_read_parameters_match_read_table_signature():
    expected = set(inspect.signature(treecraft.read_table).parameters) | {"no_header"}
    assert {parameter.name for parameter in READ_PARAMETERS} == expected
    assert set(ReadArguments._fields) == expected


def test_root_command_prints_help_without_arguments(run_command):
    assert run_command("") == run_command("--help")


def test_root_command_prints_version(run_command):
    assert re.fullmatch(r"treecraft \d+\.\d+\S*\n", run_command("--version").stdout)


@pytest.mark.parametrize(
    ("command_line", "name", "expected"),
    [
        ("grow t.csv -t y --missing -999 --missing - --missing=--", "missing", ("-999", "-", "--")),
        ("grow t.csv -t=y", "target", ("y",)),
        ("grow t.csv -ty", "target", ("y",)),
        ("grow t.csv -qt y", "target", ("y",)),
        ("grow t.csv --target=--json", "target", ("--json",)),
        ("grow t.csv -t y --stop max_depth=2", "stop", ("max_depth=2",)),
        ("grow t.csv -t y", "multiway", None),
        ("grow t.csv -t y --multiway --two-way", "multiway", False),
        ("grow -t y -- -o=t.csv", "path", "-o=t.csv"),
        ("evaluate model.json -t y t.csv", "model_paths", ("model.json",)),
        ("evaluate model.json -t y t.csv", "path", "t.csv"),
        ("export m.json --output=~/m.svg", "output_path", str(Path.home() / "m.svg")),
    ],
)
def test_parser_accepts_option_syntax(command_line, name, expected):
    assert parse_options(command_line)[name] == expected


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("gorw", "Did you mean 'grow'?"),
        ("--verison", "Did you mean '--version'?"),
        ("grow boats.csv", "Missing option '-t' / '--target'"),
        ("grow boats.csv -t y --criteria gini", "Did you mean '--criterion'?"),
        ("grow boats.csv --targ y", "No such option '--targ'"),
        ("grow boats.csv -t body mass", "extra argument 'mass'"),
        ("evaluate boats.json boats.csv -t body mass", "extra argument 'mass'"),
        ("grow boats.csv -t y -o --quiet", "'-o' requires a value"),
        ("grow boats.csv -t y --threads 0", "'--threads': 0 is not in the range x>=1"),
        ("fit boats.csv -t y --class-weight 5", "as in yes=5"),
    ],
)
def test_parser_exits_2_on_usage_error(run_failing_command, command_line, message):
    error = run_failing_command(command_line, exit_code=2)
    assert message in error
    assert "\nUsage: treecraft " in error
