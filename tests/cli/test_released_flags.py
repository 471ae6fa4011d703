"""The released flags of every command, which users' scripts depend on."""

import re

import pytest

# Each option is written as its flags, followed by VALUE if it takes a value.
OUTPUT_OPTION = "-o --output VALUE"
REPORT_OPTIONS = ["--json", "-q --quiet"]
READ_OPTIONS = [
    "--delimiter VALUE",
    "--decimal VALUE",
    "--dates VALUE",
    "--missing VALUE",
    "--encoding VALUE",
    "--sheet VALUE",
    "--header VALUE",
    "--skip VALUE",
    "--allow-totals",
]
GROW_OPTIONS = [
    "-t --target VALUE",
    "--task VALUE",
    "--weights VALUE",
    "--categorical VALUE",
    "--drop VALUE",
    "--criterion VALUE",
    "--stop VALUE",
    "--prune VALUE",
    "--multiway",
    "--two-way",
    "--min-branch VALUE",
    "--threads VALUE",
    *REPORT_OPTIONS,
    *READ_OPTIONS,
]
FIT_OPTIONS = [*GROW_OPTIONS, "--max-leaves VALUE", "--class-weight VALUE"]
RELEASED_OPTIONS = {
    "": ["--version"],
    "fit": [*FIT_OPTIONS, OUTPUT_OPTION, "--no-score"],
    "grow": [*GROW_OPTIONS, OUTPUT_OPTION],
    "evaluate": [*FIT_OPTIONS, "--learner VALUE", "--folds VALUE"],
    "predict": [
        OUTPUT_OPTION,
        "-p --probabilities",
        "--keep VALUE",
        "--keep-all",
        *REPORT_OPTIONS,
        *READ_OPTIONS,
    ],
    "show": ["--style VALUE", "--max-depth VALUE", "--width VALUE", "--json"],
    "export": [
        OUTPUT_OPTION,
        "-f --format VALUE",
        "--style VALUE",
        "--max-depth VALUE",
        "--direction VALUE",
        "--title VALUE",
        "--dialect VALUE",
        "--probability VALUE",
        "--no-average",
    ],
    "plugins": ["--json"],
}


def extract_flags(text):
    return re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_help_lists_the_released_flags(run_command, command):
    help_text = run_command(f"{command} --help").stdout
    # In a row of the option list, two spaces separate the flags from their description.
    option_terms = re.findall(r"^  (-.*?)(?:  |$)", help_text, re.MULTILINE)
    expected = extract_flags(" ".join([*RELEASED_OPTIONS[command], "-h --help"]))
    assert set(extract_flags(" ".join(option_terms))) >= set(expected)


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_flags_require_a_value_as_released(run_command, command):
    for option in RELEASED_OPTIONS[command]:
        expected_exit_code = 2 if option.endswith("VALUE") else 0
        for flag in extract_flags(option):
            assert run_command(f"{command} {flag} --help").exit_code == expected_exit_code, flag
