import csv
import json
import os
from pathlib import Path

import pytest

import treecraft
from tests.model.sample_models import build_regressor

PREDICT_COMMAND = "predict boats.json boats.csv"


def test_predict_writes_one_line_per_row(run_command):
    assert run_command(PREDICT_COMMAND) == (0, "prediction\nb\na\n", "")


def test_predict_copies_kept_columns_verbatim_before_prediction(run_command):
    stdout = run_command(f"{PREDICT_COMMAND} --keep ID,sky").stdout
    assert stdout == "id,sky,prediction\n007,,b\n008,grey,a\n"
    stdout = run_command(f"{PREDICT_COMMAND} --keep-all").stdout
    assert stdout.startswith("id,boat,wind,sky,y,prediction\n007,")


def test_predict_keeps_column_whose_name_contains_comma(run_command):
    Path("boats.csv").write_text('"a,b",boat,wind,sky\nx,dinghy,3,grey\n')
    assert run_command(f"{PREDICT_COMMAND} --keep a,b").stdout == '"a,b",prediction\nx,b\n'


def test_predict_probabilities_match_predict_proba(run_command):
    header, *rows = csv.reader(run_command(f"{PREDICT_COMMAND} -p").stdout.splitlines())
    probabilities = treecraft.predict_proba(
        treecraft.load("boats.json"), treecraft.read_table("boats.csv")
    )
    assert header == ["prediction", "p_a", "p_b"]
    assert [list(map(float, row[1:])) for row in rows] == probabilities.tolist()


def test_predict_writes_numbers_for_regression(run_command):
    treecraft.save("ages.json", build_regressor())
    Path("ages.csv").write_text("age\n30\n31\n")
    assert run_command("predict ages.json ages.csv").stdout == "prediction\n-2.5\n1000000000.1\n"
    rows = json.loads(run_command("predict ages.json ages.csv --json").stdout)
    assert rows[0] == {"prediction": -2.5}


def test_predict_rejects_probabilities_for_regression(run_failing_command):
    treecraft.save("ages.json", build_regressor())
    Path("ages.csv").write_text("age\n30\n31\n")
    assert "probabilities" in run_failing_command("predict ages.json ages.csv -p")


def test_predict_writes_only_header_for_empty_table(run_command):
    Path("boats.csv").write_text("boat,wind,sky\n")
    assert run_command(f"{PREDICT_COMMAND} -p").stdout == "prediction,p_a,p_b\n"
    assert json.loads(run_command(f"{PREDICT_COMMAND} --json").stdout) == []


@pytest.mark.parametrize(
    ("output_path", "expected_prefix"),
    [
        ("out.csv", "id,prediction\n007,b\n"),
        ("out.TSV", "id\tprediction\n007\tb\n"),
        ("out.json", '[\n{"id": "007", "prediction": "b"},\n'),
        ("out.jsonl", '{"id": "007", "prediction": "b"}\n'),
    ],
)
def test_predict_selects_format_by_output_extension(run_command, output_path, expected_prefix):
    assert run_command(f"{PREDICT_COMMAND} --keep id -o {output_path}") == (0, "", "")
    assert Path(output_path).read_text().startswith(expected_prefix)


@pytest.mark.parametrize("output_path", ["boats.csv", "./boats.json", "symbolic_link", "hard_link"])
def test_predict_rejects_output_that_is_an_input(run_failing_command, output_path):
    os.symlink("boats.csv", "symbolic_link")
    os.link("boats.csv", "hard_link")
    original_content = Path(output_path).read_bytes()
    assert "is an input" in run_failing_command(f"{PREDICT_COMMAND} -o {output_path}")
    assert Path(output_path).read_bytes() == original_content


def test_predict_rejects_output_that_is_redirected_to_stdin(run_failing_command):
    original_stdin = os.dup(0)
    try:
        with open("boats.csv") as file:
            os.dup2(file.fileno(), 0)
            assert "is an input" in run_failing_command("predict boats.json - -o boats.csv")
    finally:
        os.dup2(original_stdin, 0)
        os.close(original_stdin)


def test_predict_preserves_existing_output_on_error(run_failing_command):
    Path("out.csv").write_text("before")
    assert "no column" in run_failing_command("predict boats.json penguins.csv -o out.csv")
    assert Path("out.csv").read_text() == "before"


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("predict boats.csv boats.json", "boats.csv is not a treecraft model"),
        ("predict boats.json absent.csv", "Cannot read absent.csv"),
        ("predict - -", "Only one input"),
        (f"{PREDICT_COMMAND} --keep winds", "Did you mean 'wind'?"),
        (f"{PREDICT_COMMAND} -o out.xlsx", "cannot be written as .xlsx"),
        (f"{PREDICT_COMMAND} -o absent/out.csv", "no directory absent"),
        (f"{PREDICT_COMMAND} -o .", "is a directory"),
    ],
)
def test_predict_exits_1_on_invalid_input(run_failing_command, command_line, message):
    assert message in run_failing_command(command_line)


def test_predict_rejects_kept_column_named_like_result_column(run_command, run_failing_command):
    run_command(f"{PREDICT_COMMAND} --keep-all -o scored.csv")
    assert "'prediction' conflicts" in run_failing_command(
        "predict boats.json scored.csv --keep-all"
    )


def test_predict_reads_first_row_as_data_with_no_header(run_command):
    Path("bare.csv").write_text("low,a\nhigh,b\n")
    assert run_command("grow bare.csv --no-header -t x1 -o bare.json").exit_code == 0
    assert run_command("predict bare.json bare.csv --no-header").stdout == "prediction\na\nb\n"


def test_predict_rejects_header_with_no_header(run_failing_command):
    error = run_failing_command("predict boats.json boats.csv --no-header --header 2")
    assert "--header does not apply" in error
