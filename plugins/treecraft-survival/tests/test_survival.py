import pickle
import subprocess
import sys

import numpy as np
import pytest
from treecraft_survival import compute_statistics, survival

from treecraft import TreecraftError, catalogue, evaluate, fit, grow, predict, save, size, to_sql
from treecraft.testing import check_objective

# An entry of None in sys.modules makes the import fail.
SCRIPT_WITHOUT_PLUGIN = """
import sys
sys.modules["treecraft_survival"] = None
import treecraft
model = treecraft.load(sys.argv[1])
print(treecraft.predict(model, {"x": [0.1, 0.9], "follow_up": [1, 1]}).tolist())
print(treecraft.to_sql(model))
treecraft.to_python(model), treecraft.to_svg(model), treecraft.rules(model)
"""
NEW_ROWS = {"x": [0.1, 0.9], "follow_up": [1, 1]}


def generate_cohort(seed, hazard_ratio, row_count=2000):
    """Return tied Weibull times, with `hazard_ratio` where x > 0.6. `follow_up` only censors."""
    rng = np.random.default_rng(seed)
    x, follow_up = rng.random(row_count), rng.integers(5, 40, row_count)
    with np.errstate(divide="ignore"):
        cumulative_hazards = rng.exponential(size=row_count) / np.where(x > 0.6, hazard_ratio, 1)
    times = np.ceil(40 * np.sqrt(cumulative_hazards))
    return {
        "x": x,
        "follow_up": follow_up,
        "time": np.minimum(times, follow_up),
        "event": times <= follow_up,
    }


def grow_stump(data):
    return grow(data, "time", criterion="survival=event", stop="max_depth=1")


def test_catalogue_lists_survival_from_entry_point():
    factories = {(factory.name, factory.package) for factory in catalogue().offers}
    assert ("survival", "treecraft-survival") in factories


def test_survival_passes_check_objective():
    check_objective("survival=event")


def test_survival_is_equal_after_pickling():
    assert pickle.loads(pickle.dumps(survival("event"))) == survival("event")


def test_compute_statistics_matches_nelson_aalen_definition_when_times_are_tied():
    data = generate_cohort(0, 3, row_count=200)
    times, events = data["time"], data["event"]
    expected_hazards = [
        sum(1 / (times >= event_time).sum() for event_time in times[events & (times <= time)])
        for time in times
    ]
    statistics = compute_statistics(times, 1.0 * events, weights=np.ones(len(times)))
    assert statistics[:, 1] == pytest.approx(expected_hazards)


def test_grow_predicts_observed_over_expected_events():
    # The cumulative hazard is 1/4 at time 1, 1/4 + 1/3 at time 2, and 1 more at time 3.
    data = {"x": [0, 0, 1, 1], "time": [1, 2, 2, 3], "event": [1, 1, 0, 1]}
    assert predict(grow_stump(data), {"x": [0, 1]}) == pytest.approx([2 / (10 / 12), 1 / (26 / 12)])


def test_grow_predicts_same_risks_when_times_are_durations():
    data = generate_cohort(0, 3)
    model = grow_stump(data | {"time": data["time"].astype(int).astype("timedelta64[D]")})
    assert predict(model, data).tolist() == predict(grow_stump(data), data).tolist()


def test_fit_recovers_planted_subgroup():
    model = fit(generate_cohort(0, 3), "time", criterion="survival=event")
    root = model.tree.value
    assert (root.column, root.threshold) == ("x", pytest.approx(0.6, abs=0.05))
    low_risk, high_risk = predict(model, NEW_ROWS)
    assert high_risk / low_risk == pytest.approx(3, rel=0.25)


def test_fit_gives_small_positive_risk_when_subgroup_has_no_events():
    data = generate_cohort(0, 0)
    assert predict(grow_stump(data), NEW_ROWS)[1] == 0
    assert 0 < predict(fit(data, "time", criterion="survival=event"), NEW_ROWS)[1] < 0.1


def test_fit_gives_one_leaf_when_hazard_is_equal_in_all_rows():
    models = [
        fit(generate_cohort(seed, 1), "time", criterion="survival=event") for seed in range(10)
    ]
    assert sum(size(model.tree) == 1 for model in models) >= 8  # Some samples have a chance effect.


@pytest.mark.parametrize(
    "labels", [(0, 1), ("0", "1"), ("No", "Yes "), ("alive", "dead"), ("censored", "event")]
)
def test_grow_predicts_same_risks_when_events_have_other_labels(labels):
    data = generate_cohort(0, 3, row_count=300)
    model = grow_stump(data | {"event": np.take(labels, data["event"])})
    assert predict(model, data).tolist() == predict(grow_stump(data), data).tolist()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"event": [1, 2]}, "has the value 2, but must be 1"),
        ({"event": ["relapse", "no"]}, "has the value relapse"),
        ({"event": [0, 0]}, "has no finite estimate"),
        ({"time": [-1, 2]}, "must not be negative"),
        ({"time": ["short", "long"]}, "one column of times elapsed"),
        ({"time": np.array(["2020-01-01", "2020-02-01"], "datetime64[D]")}, "times elapsed"),
    ],
)
def test_grow_raises_when_times_or_events_are_invalid(columns, message):
    with pytest.raises(TreecraftError, match=f"'survival=event' .*{message}"):
        grow_stump({"x": [1, 2], "time": [1, 2], "event": [1, 1]} | columns)


def test_evaluate_gives_zero_loss_when_every_row_is_censored():
    model = grow_stump(generate_cohort(0, 3))
    assert evaluate(model, NEW_ROWS | {"time": [1, 2], "event": [0, 0]}, "time").loss == 0


def test_load_predicts_and_exports_when_plugin_is_not_importable(tmp_path):
    model, path = grow_stump(generate_cohort(0, 3)), tmp_path / "model.json"
    save(path, model)
    output = subprocess.check_output([sys.executable, "-c", SCRIPT_WITHOUT_PLUGIN, path], text=True)
    assert output == f"{predict(model, NEW_ROWS).tolist()}\n{to_sql(model)}\n"


def test_grow_treats_integer_weights_as_repeated_rows():
    data = generate_cohort(0, 3)
    weights = np.where(data["event"], 1, 4)
    repeated = grow_stump({name: values.repeat(weights) for name, values in data.items()})
    weighted = grow(data, "time", criterion="survival=event", stop="max_depth=1", weights=weights)
    assert predict(weighted, NEW_ROWS) == pytest.approx(predict(repeated, NEW_ROWS))
