"""Every command, with an objective or several outputs."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import treecraft
from tests.learn.objectives import RATE
from treecraft import load, read_table
from treecraft.cli.export_formats import EXPORT_FORMATS

RATE_FLAGS = "-t claims --criterion poisson=years"
OUTPUT_FLAGS = "-t claims -t years"
LEARNER_CASES = [
    (RATE_FLAGS, {"target": "claims", "criterion": "poisson=years"}),
    ("-t claims --criterion poisson", {"target": "claims", "criterion": "poisson"}),
    (OUTPUT_FLAGS, {"target": ["claims", "years"]}),
    ("-t claims --criterion poisson=YEARS", {"target": "claims", "criterion": "poisson=YEARS"}),
    ("-t Claims,years -t claims", {"target": ["claims", "years"]}),
]


@pytest.fixture(autouse=True)
def _write_policies(_enter_working_directory):
    rng = np.random.default_rng(0)
    ages, years = rng.integers(18, 80, 300), rng.uniform(0.5, 3, 300).round(2)
    claims = rng.poisson(years * np.where(ages < 30, 3, 0.5))
    columns = {"age": ages, "area": rng.choice(["north", "south"], 300), "years": years}
    pd.DataFrame(columns | {"claims": claims}).to_csv("policies.csv", index=False)
    Path("new.csv").write_text("age,area\n20,north\n60,south\n")


def register_rate():
    return treecraft.registered(criteria={"rate": lambda side: evolve(RATE, side_columns=side)})


@pytest.mark.parametrize("command", ["grow", "fit"])
@pytest.mark.parametrize(("flags", "arguments"), LEARNER_CASES)
def test_learn_commands_match_library(run_command, command, flags, arguments):
    assert run_command(f"{command} policies.csv {flags} -o m.json").exit_code == 0
    assert load("m.json") == getattr(treecraft, command)(read_table("policies.csv"), **arguments)


def test_grow_reads_target_as_names_when_count_equals_row_count(run_command):
    Path("t.csv").write_text("x,u,v\n1,2,3\n4,5,6\n")
    run_command("grow t.csv -t u -t v -o m.json")
    assert [feature.name for feature in load("m.json").features] == ["x"]
    assert run_command("predict m.json t.csv").stdout == "predicted_u,predicted_v\n2,3\n5,6\n"


def test_grow_summary_lists_side_columns_separately(run_command):
    assert run_command(f"grow policies.csv {RATE_FLAGS}").stderr.splitlines()[:5] == [
        "Predicting claims (regression) from 300 rows of 2 columns:",
        "  age   whole numbers",
        "  area  categories     2 values",
        "Side columns of the objective (not features, and not needed to predict):",
        "  years  numbers",
    ]


def test_grow_summary_counts_rows_that_lack_any_output(run_command):
    Path("t.csv").write_text("x,u,v\n1,,3\n2,5,\n3,1,1\n4,2,2\n")
    assert "Dropped 2 rows where u or v is missing." in run_command("grow t.csv -t u,v").stderr


def test_fit_json_contains_side_columns_and_loss(run_command):
    result = json.loads(run_command(f"fit policies.csv {RATE_FLAGS} --json").stdout)
    keys = "columns", "target_columns", "side_columns"
    names = [[column["name"] for column in result[key]] for key in keys]
    assert names == [["age", "area"], ["claims"], ["years"]]
    assert result["scores"]["objective"] == "poisson=years"
    assert result["scores"]["loss"] < result["scores"]["baseline"]["loss"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(RATE_FLAGS, "Mean loss (poisson=years) on 300 held-out"), (OUTPUT_FLAGS, "RMS error on 300")],
)
def test_fit_ends_with_held_out_score(run_command, flags, expected):
    assert run_command(f"fit policies.csv {flags}").stdout.splitlines()[-1].startswith(expected)


@pytest.mark.parametrize(("flags", "arguments"), LEARNER_CASES[:3])
def test_evaluate_matches_library(run_command, flags, arguments):
    table, criterion = read_table("policies.csv"), arguments.get("criterion")
    learner = partial(treecraft.grow, criterion=criterion, stop="max_depth=1")
    scores = treecraft.evaluate(learner, table, arguments["target"], criterion=criterion)
    flags += " --stop max_depth=1"
    assert str(scores) in run_command(f"evaluate policies.csv {flags} --learner grow").stdout
    run_command(f"grow policies.csv {flags} -o m.json")
    scores = treecraft.evaluate(load("m.json"), table)
    assert str(scores) in run_command("evaluate m.json policies.csv").stdout


@pytest.mark.parametrize(
    ("flags", "renamed_flags"),
    [(RATE_FLAGS, "-t count --criterion poisson=time"), (OUTPUT_FLAGS, "-t count -t time")],
)
def test_evaluate_reads_renamed_columns(run_command, flags, renamed_flags):
    run_command(f"grow policies.csv {flags} --stop max_depth=2 -o m.json")
    expected = run_command("evaluate m.json policies.csv").stdout.split()[-4:]
    text = Path("policies.csv").read_text()
    Path("policies.csv").write_text(text.replace("years,claims", "time,count"))
    exit_code, stdout, _ = run_command(f"evaluate m.json policies.csv {renamed_flags}")
    assert (exit_code, stdout.split()[-4:]) == (0, expected)


def test_evaluate_exits_1_when_target_count_differs(run_command, run_failing_command):
    run_command(f"grow policies.csv {OUTPUT_FLAGS} --stop max_depth=1 -o m.json")
    assert "but --target has 1" in run_failing_command("evaluate m.json policies.csv -t claims")


def test_fit_scores_poisson_when_fold_has_no_events(run_command):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x / 7},{int(x in (3, 50))}\n" for x in range(99)))
    assert "on 99 held-out rows" in run_command("fit t.csv -t y --criterion poisson").stdout


def test_grow_applies_pruners_to_objective(run_command):
    pruners = "--prune reduced_error=policies.csv --prune max_leaves=2"
    result = json.loads(run_command(f"grow policies.csv {RATE_FLAGS} {pruners} --json").stdout)
    assert result["leaves"] == 2


@pytest.mark.parametrize(
    ("flags", "expected_names"),
    [(RATE_FLAGS, ["predicted_rate"]), (OUTPUT_FLAGS, ["predicted_claims", "predicted_years"])],
)
def test_predict_writes_column_per_output(run_command, flags, expected_names):
    run_command(f"grow policies.csv {flags} --stop max_depth=2 -o m.json")
    for path in "new.csv", "policies.csv":
        run_command(f"predict m.json {path} --keep-all -o out.csv")
        result, table = pd.read_csv("out.csv"), pd.read_csv(path)
        assert list(result) == [*table, *expected_names]
        expected = treecraft.predict(load("m.json"), table).reshape(len(table), -1)
        np.testing.assert_allclose(result[expected_names], expected)


def test_predict_keeps_output_names_as_text(run_command):
    Path("t.csv").write_text('x,=A1,"v,=B1"\n1,2,3\n4,5,6\n7,8,9\n')
    run_command("grow t.csv --target==A1 --target=v,=B1 -o m.json")
    header = run_command("predict m.json t.csv --keep==A1").stdout.splitlines()[0]
    assert header == '\'=A1,predicted_=A1,"predicted_v,=B1"'


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_export_needs_no_plugin(run_command, format_name):
    with register_rate():
        run_command(
            "grow policies.csv -t claims --criterion rate=years --stop max_depth=1 -o m.json"
        )
    exit_code, stdout, _ = run_command(f"export m.json --format {format_name}")
    assert exit_code == 0
    assert "age" in stdout


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_export_names_each_output(run_command, format_name):
    run_command(f"grow policies.csv {OUTPUT_FLAGS} --stop max_depth=1 -o m.json")
    stdout = run_command(f"export m.json --format {format_name}").stdout
    assert "claims" in stdout
    assert "years" in stdout


def test_export_selects_output_for_sql(run_command, run_failing_command):
    run_command(f"grow policies.csv {OUTPUT_FLAGS} --stop max_depth=1 -o m.json")
    expected = treecraft.to_sql(load("m.json"), output="years")
    assert run_command("export m.json -f sql --output-name years").stdout == f"{expected}\n"
    assert "Did you mean 'years'" in run_failing_command("export m.json -f sql --output-name year")
    error = run_failing_command("export m.json -f svg --output-name years")
    assert "--output-name does not apply to svg" in error


def test_only_evaluate_needs_plugin_of_saved_model(run_command, run_failing_command):
    with register_rate():
        stdout = run_command("fit policies.csv -t claims --criterion rate=years -o m.json").stdout
        assert run_command("evaluate m.json policies.csv").exit_code == 0
    assert stdout.startswith(run_command("show m.json").stdout)
    header, young_rate, old_rate = run_command("predict m.json new.csv").stdout.split()
    assert (header, round(float(young_rate)), float(old_rate) < 1) == ("prediction", 3, True)
    error = run_failing_command("evaluate m.json policies.csv")
    assert "'rate=years'. Install its plugin, or pass the objective as --criterion." in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-t claims --criterion poisson=yeas", "Did you mean 'years'?"),
        ("-t claims -t yeas", "Did you mean 'years'?"),
        ("-t claims -t area", "must be numeric"),
        (
            f"{OUTPUT_FLAGS} --monotonic age=1",
            "--monotonic needs two classes, or regression with one output",
        ),
        (f"{RATE_FLAGS} --monotonic years=1", "--monotonic names 'years', which is not a feature"),
    ],
)
def test_grow_exits_1_on_invalid_objective_input(run_failing_command, flags, message):
    assert message in run_failing_command(f"grow policies.csv {flags}")
