import io
import json
import random
import re
from functools import partial
from pathlib import Path

import pytest

import treecraft
from treecraft import load, read_table, render

GROW_COMMAND = "grow restaurant.csv --target WillWait"
MAX_PREVIEW_LINES = 40


def grow_from_file(path="restaurant.csv", target="WillWait", **options):
    return treecraft.grow(read_table(path), target, **options)


def parse_model(json_text):
    Path("parsed.json").write_text(json_text, "utf-8")
    return load("parsed.json")


def test_grow_prints_tree_to_stdout_and_summary_to_stderr(run_command):
    exit_code, stdout, stderr = run_command(GROW_COMMAND)
    assert (exit_code, stdout) == (0, render(grow_from_file()) + "\n")
    assert stderr.startswith("Predicting WillWait (2 classes) from 12 rows of 10 columns:\n")
    assert stderr.endswith("7 leaves, depth 4.\n")
    assert "\x1b" not in stdout + stderr
    assert run_command(f"{GROW_COMMAND} --quiet") == (0, stdout, "")


def test_grow_summary_lists_column_types(run_command):
    Path("t.csv").write_text("n,day,zip,y\n1.5,2024-01-01,1,a\n?,2024-01-02,2,b\n2,2024-01-03,2,\n")
    assert run_command("grow t.csv -t y --categorical zip").stderr.splitlines()[:5] == [
        "Predicting y (2 classes) from 2 rows of 3 columns:",
        "  n    numbers                     1 missing",
        "  day  dates",
        "  zip  categories (whole numbers)  2 values",
        "Dropped 1 row where y is missing.",
    ]


def test_grow_summary_groups_columns_of_wide_table(run_command):
    names = ",".join(f"x{index}" for index in range(100))
    Path("t.csv").write_text(f"{names},kind,y\n{'0.5,' * 100}u,a\n{'1.5,' * 100}v,b\n")
    numeric_line, categorical_line = run_command("grow t.csv -t y").stderr.splitlines()[1:3]
    assert numeric_line.endswith("x11 and 88 more")
    assert categorical_line.split() == ["categories", "kind"]


def test_grow_passes_options_to_learner(run_command):
    command_line = (
        "grow penguins.csv -t Species -o m.json --criterion gini --two-way --min-branch 9000 "
        "--stop max_depth=3 --stop chi_square=0.01,corrected=true --drop sex,bill_length_mm "
        "--threads 1 --weights flipper_length_mm"
    )
    Path("penguins.csv").write_text(Path("penguins.csv").read_text().replace(",,", ",1,"))
    assert run_command(command_line).exit_code == 0
    assert load("m.json") == grow_from_file(
        "penguins.csv",
        "species",
        criterion="gini",
        multiway=False,
        min_branch=9000,
        stop=["max_depth=3", "chi_square=0.01,corrected=true"],
        drop=["sex", "bill_length_mm"],
        weights="flipper_length_mm",
    )


def test_grow_applies_read_options_to_stdin(run_command, monkeypatch):
    table = "day|y\n(date)|(word)\n01/02/2024|a\n03/02/2024|b\nnever|b\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    command_line = "grow - -t y --delimiter | --dates dmy --skip 2 --missing never"
    assert "day <= 2024-02-0" in run_command(command_line).stdout


def test_grow_json_contains_summary_and_model(run_command):
    exit_code, stdout, stderr = run_command(f"{GROW_COMMAND} --json")
    result = json.loads(stdout)
    assert (exit_code, stderr, result["rows"], result["leaves"]) == (0, "", 12, 7)
    assert parse_model(json.dumps(result["model"])) == grow_from_file()


def test_grow_json_contains_output_path_when_saving(run_command):
    result = json.loads(run_command(f"{GROW_COMMAND} --json -o m.json").stdout)
    assert result["saved_as"] == "m.json"


@pytest.mark.parametrize("output_path", ["-", "/dev/stdout"])
def test_grow_writes_only_model_when_output_is_stdout(run_command, output_path):
    assert parse_model(run_command(f"{GROW_COMMAND} -o {output_path}").stdout) == grow_from_file()


def test_grow_truncates_printed_tree_when_saving(run_command):
    _, stdout, stderr = run_command("grow penguins.csv -t sex -o m.json")
    assert 3 < len(stdout.splitlines()) <= MAX_PREVIEW_LINES < treecraft.size(load("m.json").tree)
    assert "treecraft show m.json" in stderr
    assert run_command("grow penguins.csv -t sex").stdout == run_command("show m.json").stdout


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("grow restaurant.csv -t WilWait", "Did you mean 'WillWait'?"),
        ("grow absent.csv -t y --criterion gimi", "Did you mean 'gini'?"),
        ("grow absent.csv -t y --stop max_dept=2", "Did you mean 'max_depth'?"),
        (f"{GROW_COMMAND} -o restaurant.csv", "is an input"),
        (f"{GROW_COMMAND} --prune reduced_error=boats.csv -o boats.csv", "is an input"),
        ("evaluate boats.csv", "Pass a MODEL"),
        ("evaluate boats.json boats.csv --two-way", "--two-way does not apply to a saved model"),
        ("evaluate boats.csv -t y --learner grow --max-leaves 2", "--max-leaves does not apply"),
        ("fit boats.csv -t y --class-weight c=2", "not a class"),
        ("fit boats.csv -t y --class-weight a=2 --class-weight balanced", "not both"),
    ],
)
def test_learn_commands_exit_1_on_invalid_input(run_failing_command, command_line, message):
    assert message in run_failing_command(command_line)


def test_grow_applies_pruners_in_order(run_command):
    run_command(f"{GROW_COMMAND} --prune max_leaves=4 --prune chi_square -o m.json")
    assert load("m.json") == treecraft.prune(
        "chi_square", treecraft.prune("max_leaves=4", grow_from_file())
    )


def test_fit_ends_with_held_out_accuracy_and_baseline(run_command):
    table = read_table("penguins.csv")
    learner = partial(treecraft.fit, max_leaves=2, class_weight={"Gentoo": 3})
    scores = treecraft.evaluate(learner, table, "species")
    exit_code, stdout, _ = run_command(
        "fit penguins.csv -t species --max-leaves 2 --class-weight Gentoo=3 -o m.json"
    )
    assert (exit_code, load("m.json")) == (0, learner(table, "species"))
    assert stdout.splitlines()[-1] == (
        f"Accuracy on 344 held-out rows: {scores.accuracy:.1%}, "
        "against 44.2% for always predicting the majority class."
    )


def test_held_out_accuracy_is_near_chance_for_random_labels(run_command):
    generator = random.Random(0)
    rows = (
        f"{generator.random()},{generator.random()},{generator.choice('ab')}\n" for _ in range(200)
    )
    Path("t.csv").write_text("u,v,y\n" + "".join(rows))
    assert json.loads(run_command("fit t.csv -t y --json").stdout)["scores"]["accuracy"] < 0.62
    scores = json.loads(run_command("evaluate t.csv -t y --learner grow --json").stdout)
    assert scores["accuracy"] < 0.62


def test_fit_reports_rmse_against_mean_for_regression(run_command):
    last_line = run_command("fit penguins.csv -t body_mass_g").stdout.splitlines()[-1]
    assert re.fullmatch(
        r"RMS error on 342 held-out rows: .* \(R² 0\.[78]\d\d\), .* the mean\.", last_line
    )


def test_fit_skips_score_for_single_row(run_command):
    Path("t.csv").write_text("x,y\n1,a\n")
    assert run_command("fit t.csv -t y").stdout.endswith("1 leaf, depth 0.\n")


def test_fit_skips_score_with_no_score_flag(run_command):
    assert "held-out" not in run_command("fit restaurant.csv -t WillWait --no-score").stdout


def test_fit_prints_summary_to_stderr_when_output_is_stdout(run_command):
    _, stdout, stderr = run_command("fit restaurant.csv -t WillWait --class-weight balanced -o -")
    assert parse_model(stdout).classes == ("No", "Yes")
    assert "held-out" in stderr


def test_evaluate_scores_saved_model(run_command):
    scores = treecraft.evaluate(load("boats.json"), read_table("boats.csv"))
    expected = f"boats.json on boats.csv:\n\n{scores}\n"
    assert run_command("evaluate boats.json boats.csv").stdout == expected
    result = json.loads(run_command("evaluate boats.json --json boats.csv").stdout)
    assert (result["accuracy"], result["confusion"]) == (1, [[1, 0], [0, 1]])
    assert result["baseline"]["accuracy"] == 0.5


def test_evaluate_cross_validates_with_learner_options(run_command):
    learner = partial(treecraft.grow, stop="max_depth=1")
    scores = treecraft.evaluate(learner, read_table("penguins.csv"), "species", folds=3)
    stdout = run_command(
        "evaluate penguins.csv -t species --learner grow --stop max_depth=1 --folds 3"
    ).stdout
    assert stdout == f"grow, by 3-fold cross-validation:\n\n{scores}\n"


@pytest.mark.filterwarnings("default")
def test_grow_warns_when_it_assumes_an_encoding(run_command):
    for encoding in "cp1252", "utf-8":
        Path("towns.csv").write_text("town,y\nKöln,a\nBonn,b\n", encoding)
        messages = run_command("grow towns.csv -t y").stderr
        assert ("decoded as cp1252" in messages) == (encoding == "cp1252")


def test_grow_summary_reports_number_and_date_formats(run_command):
    Path("t.csv").write_text("day;pay;cut;y\n13.01.2024;1,5 €;5%;a\n01.02.2024;2 €;7%;b\n", "utf-8")
    summary = run_command("grow t.csv -t y").stderr
    for description in "dates, day first", "decimal comma, in €", "100% as 1":
        assert description in summary


def test_grow_reports_line_number_of_invalid_weight(run_failing_command):
    Path("t.csv").write_text("x,w,y\n1,1,a\n\n2,-1,b\n")
    assert "weight of line 4 in 'w' is -1" in run_failing_command("grow t.csv -t y --weights w")


def test_grow_accepts_and_saves_suggested_double_dash_marker(run_command, run_failing_command):
    Path("t.csv").write_text("x,y\n1,a\n2,a\n--,a\n9,b\n")
    assert "--missing='--'" in run_failing_command("grow t.csv -t y")
    assert run_command("grow t.csv -t y --missing=-- -o m.json").exit_code == 0
    assert run_command("predict m.json t.csv").stdout.split() == ["prediction", *"aaab"]


def test_fit_lists_excluded_identifier_columns(run_command):
    Path("t.csv").write_text("user_id,x,y\n1,5,a\n2,5,a\n3,7,b\n4,7,b\n")
    assert "Excluded identifier columns: user_id\n" in run_command("fit t.csv -t y").stderr


def test_fit_applies_features_groups_and_missing_strategy(run_command):
    flags = "--features sex,bill_length_mm --groups island --missing-strategy fractional"
    stdout = run_command(f"fit penguins.csv -t species {flags} -o -").stdout
    options = {"groups": "island", "missing_strategy": "fractional"}
    expected = treecraft.fit(
        read_table("penguins.csv"), "species", features=["sex", "bill_length_mm"], **options
    )
    assert parse_model(stdout) == expected


def test_fit_warns_once_about_a_row_number(run_command):
    rows = [f"{row},{row % 3},{'a' if row < 80 else 'b'}" for row in range(200)]
    Path("sorted.csv").write_text("\n".join(["acct,x,y", *rows]))
    assert run_command("fit sorted.csv -t y").stderr.count("'acct' is not used") == 1
