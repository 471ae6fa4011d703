import json
from functools import partial
from pathlib import Path

import pytest

import treecraft
from treecraft import load, read_table
from treecraft.cli import main

SEX_COSTS = {("female", "male"): 9}


def write_classes(*class_names):
    rows = (f'{index},"{name}"\n' for index, name in enumerate(class_names))
    Path("t.csv").write_text("x,y\n" + "".join(rows))


@pytest.mark.parametrize("command", ["grow", "fit"])
def test_learn_commands_pass_monotonic_and_costs(run_command, command):
    flags = "--monotonic Body_Mass_G=+1 --monotonic bill_depth_mm=-1 --cost female:male=9"
    assert run_command(f"{command} penguins.csv -t sex {flags} -o m.json").exit_code == 0
    monotonic = {"body_mass_g": 1, "bill_depth_mm": -1}
    learner = partial(getattr(treecraft, command), monotonic=monotonic, costs=SEX_COSTS)
    assert load("m.json") == learner(read_table("penguins.csv"), "sex")


def test_monotonic_accepts_column_name_with_separators(run_command):
    Path("t.csv").write_text('"a=b,c:d",y\n1,0.5\n2,1.5\n')
    run_command("grow t.csv -t y --monotonic a=b,c:d=-1 -o m.json")
    assert load("m.json").monotonic == (("a=b,c:d", -1),)


@pytest.mark.parametrize(
    ("class_names", "spec", "expected"),
    [
        (["<=50K", ">50K"], ">50K:<=50K=5", (">50K", "<=50K", 5)),
        (["a:b", "c:d"], "c:d:a:b=0.5", ("c:d", "a:b", 0.5)),
        (["a", "a:a"], "a:a : a=2", ("a:a", "a", 2)),
        (["-1", "1"], "-1:1.0=2", (-1, 1, 2)),
    ],
)
def test_cost_resolves_class_names(class_names, spec, expected):
    write_classes(*class_names)
    assert main(["grow", "t.csv", "-t", "y", "--cost", spec, "-o", "m.json"]) == 0
    assert load("m.json").costs == (expected,)


def test_cost_exits_1_when_pair_is_ambiguous(run_failing_command):
    write_classes("a", "a:a")
    assert "Put spaces around" in run_failing_command("grow t.csv -t y --cost a:a:a=2")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-t sex --cost femal:male=2", "--cost names 'femal', which is not a class. Did you"),
        ("-t sex --cost female:male=-2", "--cost for ('female', 'male') is -2.0."),
        ("-t sex --cost female:male=nan", "--cost for ('female', 'male') is nan."),
        ("-t sex --cost male:female=2 --cost male:female=3", "--cost sets ('male', 'female') to"),
        ("-t body_mass_g --cost a:b=2", "--cost is for classification"),
        ("-t sex --class-weight mal=2", "--class-weight names 'mal'"),
        ("-t sex --monotonic body_mas=1", "penguins.csv has no column 'body_mas'. Did you"),
        ("-t sex --monotonic sex=1", "--monotonic names 'sex', which is not a feature"),
        ("-t sex --monotonic island=1", "--monotonic names 'island', which holds categories"),
        ("-t sex --monotonic island=1 --monotonic ISLAND=-1", "--monotonic sets 'island' to both"),
        ("-t species --monotonic body_mass_g=1", "--monotonic needs two classes"),
    ],
)
def test_fit_names_flag_in_error(run_failing_command, flags, message):
    assert run_failing_command(f"fit penguins.csv {flags}").startswith(f"error: {message}")


@pytest.mark.parametrize(
    "flag", ["--monotonic x", "--monotonic x=2", "--monotonic==1", "--cost a=5", "--cost a:b"]
)
def test_parser_exits_2_on_malformed_spec(run_failing_command, flag):
    assert ", as in " in run_failing_command(f"grow absent.csv -t y {flag}", exit_code=2)


@pytest.mark.parametrize("flag", ["--monotonic wind=1", "--cost a:b=2", "--criterion gini"])
def test_evaluate_rejects_learning_flag_for_saved_model(run_failing_command, flag):
    error = run_failing_command(f"evaluate boats.json boats.csv {flag}")
    assert error.startswith(f"error: {flag.split()[0]} does not apply")


def test_predict_follows_costs_and_keeps_probabilities(run_command):
    write_classes("good", "good", "good", "bad")
    run_command("grow t.csv -t y --stop max_depth=0 --cost bad:good=5 -o m.json")
    lines = run_command("predict m.json t.csv --probabilities").stdout.splitlines()
    assert lines[:2] == ["prediction,p_bad,p_good", "bad,0.25,0.75"]


def test_fit_and_evaluate_report_mean_cost(run_command):
    learner = partial(treecraft.fit, costs=SEX_COSTS)
    expected = treecraft.evaluate(learner, read_table("penguins.csv"), "sex")
    arguments = "penguins.csv -t sex --cost female:male=9"
    scores = json.loads(run_command(f"evaluate {arguments} --json").stdout)
    assert scores["mean_cost"] == expected.mean_cost < scores["baseline"]["mean_cost"]
    last_line = run_command(f"fit {arguments}").stdout.splitlines()[-1]
    assert last_line.startswith(f"Mean cost on {expected.rows} held-out rows: 0.")
    assert last_line.endswith("for always predicting the class of least cost.")
