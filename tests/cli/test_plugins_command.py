import json

import pytest

import treecraft


@pytest.fixture(autouse=True)
def _register_stopping_rule():
    def build_shallow_rule(depth=2):
        """Stop early."""

    with treecraft.registered(stopping_rules={"shallow": build_shallow_rule}):
        yield


def test_plugins_lists_options_summary_and_package_by_kind(run_command):
    stdout = run_command("plugins").stdout
    assert "  shallow(depth=2)  [registered]\n      Stop early.\n" in stdout
    assert stdout.index("gini") < stdout.index("Stopping rules") < stdout.index("shallow")


def test_plugins_json_has_object_per_factory(run_command):
    assert json.loads(run_command("plugins --json").stdout)["offers"][-1] == {
        "kind": "stopping rule",
        "name": "shallow",
        "options": "depth=2",
        "summary": "Stop early.",
        "package": "registered",
    }


def test_plugins_labels_factories_annotated_as_objectives(run_command):
    def build_rate(exposure) -> treecraft.Objective:
        """Predict a rate."""

    with treecraft.registered(criteria={"rate": build_rate}):
        stdout = run_command("plugins").stdout
    assert "  rate(exposure)  objective  [registered]\n" in stdout
    assert "  poisson(exposure=None)  objective  [treecraft-toolkit]\n" in stdout
    assert "  gini  [treecraft-toolkit]\n" in stdout
