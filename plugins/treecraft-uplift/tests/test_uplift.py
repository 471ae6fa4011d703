import pickle
import subprocess
import sys

import numpy as np
import pytest
from treecraft_uplift import compute_loss, compute_statistics, uplift

from treecraft import (
    TreecraftError,
    catalogue,
    evaluate,
    fit,
    grow,
    importances,
    predict,
    rank_splits,
    save,
    size,
    to_sql,
)
from treecraft.testing import check_objective

# An entry of None in sys.modules makes the import fail.
SCRIPT_WITHOUT_PLUGIN = """
import sys
sys.modules["treecraft_uplift"] = None
import treecraft
model = treecraft.load(sys.argv[1])
print(treecraft.predict(model, {"x": [0.1, 0.9], "shift": [0.5, 0.5]}).tolist())
print(treecraft.to_sql(model))
treecraft.to_python(model), treecraft.to_svg(model), treecraft.rules(model)
"""


def generate_experiment(seed, effects, treated_fraction=0.5, is_binary=False, row_count=4000):
    """Return rows with the effects where x <= 0.6 and x > 0.6. `shift` acts on both arms."""
    rng = np.random.default_rng(seed)
    x, shift, uniform = rng.random((3, row_count))
    arm = rng.random(row_count) < treated_fraction
    mean = 0.1 + 0.4 * (shift > 0.5) + arm * np.where(x > 0.6, effects[1], effects[0])
    outcome = uniform < mean if is_binary else mean + 0.3 * rng.normal(size=row_count)
    return {"x": x, "shift": shift, "arm": arm, "y": outcome}


def grow_stump(data, **options):
    return grow(data, "y", criterion="uplift=arm", stop="max_depth=1", **options)


def test_catalogue_lists_uplift_from_entry_point():
    factories = {(factory.name, factory.package) for factory in catalogue().offers}
    assert ("uplift", "treecraft-uplift") in factories


def test_uplift_passes_check_objective():
    check_objective("uplift=arm")


def test_uplift_is_equal_after_pickling():
    assert pickle.loads(pickle.dumps(uplift("arm"))) == uplift("arm")


def test_compute_loss_matches_squared_error_relative_to_overall_effect():
    data = generate_experiment(0, (0, 0.4), treated_fraction=0.2, row_count=200)
    outcomes, arms, rows = data["y"], data["arm"], data["x"] > 0.5
    overall_effect = outcomes[arms].mean() - outcomes[~arms].mean()
    variance, overall_variance = (
        (outcomes - effect * arms)[rows].var() for effect in (0.7, overall_effect)
    )
    statistics = compute_statistics(outcomes, arms, weights=np.ones(len(arms)))
    loss = compute_loss(statistics[rows].sum(axis=0), 0.7)
    assert loss == pytest.approx(rows.sum() * (variance - overall_variance))


@pytest.mark.parametrize("offset", [0, 1e12])
def test_grow_predicts_difference_of_weighted_means(offset):
    data = generate_experiment(0, (0, 0.4), treated_fraction=0.2)
    data["y"] = outcomes = np.round(data["y"] * 64) / 64  # Adding the offset is then exact.
    weights = np.random.default_rng(0).uniform(0.5, 2, len(outcomes))
    model = grow_stump(data | {"y": outcomes + offset}, weights=weights)
    effects = predict(model, data)
    assert len(set(effects)) == 2
    for effect in set(effects):
        treated_mean, control_mean = (
            np.average(outcomes, weights=weights * (effects == effect) * is_in_arm)
            for is_in_arm in (data["arm"], ~data["arm"])
        )
        assert effect == pytest.approx(treated_mean - control_mean, abs=1e-12)


def test_grow_keeps_both_arms_in_every_leaf():
    data = generate_experiment(0, (0, 0.4), treated_fraction=0.1, row_count=300)
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    effects = predict(grow(data, "y", criterion="uplift=arm", weights=weights), data)
    assert set(effects[data["arm"]]) == set(effects[~data["arm"]])


def test_rank_splits_gives_same_scores_when_a_constant_effect_is_added():
    data = generate_experiment(0, (0, 0.4))
    scores, shifted_scores = (
        [ranked.score for ranked in rank_splits(data | {"y": y}, "y", criterion="uplift=arm")]
        for y in (data["y"], data["y"] + 100 * data["arm"])
    )
    assert shifted_scores == pytest.approx(scores)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("treated_fraction", [0.5, 0.85])
def test_fit_recovers_planted_subgroup(treated_fraction, is_binary):
    model = fit(
        generate_experiment(0, (0, 0.4), treated_fraction, is_binary), "y", criterion="uplift=arm"
    )
    root = model.tree.value
    assert (root.column, root.threshold) == ("x", pytest.approx(0.6, abs=0.05))
    effects = predict(model, {"x": [0.3, 0.8], "shift": [0.5, 0.5]})
    assert effects == pytest.approx([0, 0.4], abs=0.1)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize(("effect", "treated_fraction"), [(0, 0.5), (0, 0.85), (0.4, 0.5)])
def test_fit_gives_one_leaf_when_effect_is_constant(effect, treated_fraction, is_binary):
    options = (effect, effect), treated_fraction, is_binary, 1000
    models = [
        fit(generate_experiment(seed, *options), "y", criterion="uplift=arm") for seed in range(10)
    ]
    assert sum(size(model.tree) == 1 for model in models) >= 8  # Some samples have a chance effect.


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("arm", (0, 1)),
        ("arm", ("0", "1")),
        ("arm", ("No", "Yes")),
        ("arm", ("control", "treatment")),
        ("arm", ("Placebo", "drug")),
        ("y", (0, 1)),
        ("y", ("no", "yes")),
        ("y", ("F", "T")),
    ],
)
def test_grow_predicts_same_effects_when_booleans_have_other_labels(column, labels):
    data = generate_experiment(0, (0, 0.4), is_binary=True, row_count=500)
    model = grow_stump(data | {column: np.take(labels, data[column])})
    assert predict(model, data).tolist() == predict(grow_stump(data), data).tolist()


def test_grow_merges_labels_that_differ_in_case_or_spaces():
    data = {"x": [0] * 4, "arm": ["yes", "Yes ", "no", "NO"], "y": [3, 5, 1, 2]}
    assert predict(grow_stump(data), data)[0] == 2.5


@pytest.mark.parametrize(
    "arms",
    [
        [1, 2, 2],
        [0, 1, 2],
        ["A", "B", "B"],
        ["f", "m", "m"],
        ["control", "placebo", "placebo"],
        ["control", "email", "call"],
    ],
)
def test_grow_raises_when_arms_are_ambiguous(arms):
    with pytest.raises(
        TreecraftError, match=r"'uplift=arm' .* must have two arms.* values include"
    ):
        grow_stump({"x": [1, 2, 3], "arm": arms, "y": [1, 2, 3]})


def test_grow_raises_when_outcome_is_other_text():
    with pytest.raises(TreecraftError, match="outcome must be numeric, or no/yes"):
        grow_stump({"x": [1, 2], "arm": [0, 1], "y": ["left", "stayed"]})


def test_grow_raises_when_there_is_one_arm():
    with pytest.raises(TreecraftError, match="has no finite estimate"):
        grow_stump({"x": [1, 2], "arm": [1, 1], "y": [1, 2]})


def test_evaluate_gives_zero_loss_when_rows_have_one_arm():
    model = grow_stump(generate_experiment(0, (0, 0.4)))
    rows = {"x": [0.1, 0.9], "shift": [0, 0], "arm": [True, True], "y": [1.0, 2.0]}
    assert evaluate(model, rows, "y").loss == 0


def test_load_predicts_and_exports_when_plugin_is_not_importable(tmp_path):
    model, path = grow_stump(generate_experiment(0, (0, 0.4))), tmp_path / "model.json"
    save(path, model)
    output = subprocess.check_output([sys.executable, "-c", SCRIPT_WITHOUT_PLUGIN, path], text=True)
    effects = predict(model, {"x": [0.1, 0.9], "shift": [0.5, 0.5]}).tolist()
    assert output == f"{effects}\n{to_sql(model)}\n"


def test_fit_does_not_split_subgroup_on_column_that_shifts_both_arms():
    models = [
        fit(generate_experiment(seed, (0, 0.4)), "y", criterion="uplift=arm") for seed in range(20)
    ]
    assert sum(importances(model)["shift"] > 0 for model in models) <= 1
