"""Every release must keep these names, parameters, defaults and attributes."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import treecraft
from tests.compatibility.expected_predictions import FIXTURE_DIRECTORY
from treecraft import phylo, testing

INTERFACE_LINES = (FIXTURE_DIRECTORY / "released_interface.txt").read_text("utf-8").splitlines()
RELEASED_NAMES = [line.partition("(")[0] for line in INTERFACE_LINES]
RELEASED_SIGNATURES = {
    name: line.removeprefix(name)
    for name, line in zip(RELEASED_NAMES, INTERFACE_LINES, strict=True)
    if line != name
}

# The documentation or stored pickles refer to these by module.
RELEASED_MODULE_MEMBERS = {
    "treecraft.errors": "TreecraftError TreecraftWarning",
    "treecraft.tree.nodes": "_unflatten EMPTY",
    "treecraft.phylo.clade": "Clade Comment",
    "treecraft.table.kinds": "described Feature Reading",
    "treecraft.model.record": "Model",
    "treecraft.model.splits": "Threshold Multiway Grouping Gap",
    "treecraft.model.values": "Tally Moments Decision",
    "treecraft.hooks.contributions": "Criterion",
    "treecraft.builtin.criteria": "entropy gini_impurity variance gain_per_split_bit "
    "gain gain_ratio gini squared_error",
    "treecraft.builtin.stopping": "max_depth min_samples min_gain chi_square",
}

RELEASED_ATTRIBUTES = {
    "model": "tree features target classes smoothing class_weights task",
    "feature": "name kind categorical ordered cased reading",
    "reading": "missing decimal thousands dates unit width",
    "classification_node": "split summary column threshold counts weight",
    "regression_node": "split summary column threshold weight mean variance",
    "proposal": "depth weight totals task column table score candidates",
    "criterion": "impurity score concave task name",
    "catalogue": "offers failures",
    "plugin_factory": "kind name package factory options summary",
    "ranked_split": "column score remainder split",
    "pruning_path_step": "alpha leaves cost",
    "rule": "conditions target prediction confidence summary or_missing support",
    "explanation": "target prediction probabilities routes",
    "decision_path": "weight path steps rule estimate",
    "path_step": "column value condition share",
    "classification_scores": "rows accuracy brier classes confusion baseline",
    "regression_scores": "rows r2 rmse mae baseline",
    "change": "path old new kind",
    "clade": "name length comments support annotations",
    "comment": "text position",
}


def format_released_parameters(function, released_signature):
    """Return the signature of `function` without annotations or optional parameters added later."""
    released_names = re.findall(r"[( *](\w+)(?=[=,)])", released_signature)
    parameters, has_new_parameter = [], False
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name in released_names:
            has_moved = has_new_parameter and parameter.kind is not parameter.KEYWORD_ONLY
            assert not has_moved, f"a new parameter precedes {parameter.name}"
            parameters.append(parameter.replace(annotation=parameter.empty))
        else:
            assert parameter.default is not parameter.empty, f"{parameter.name} needs a default"
            has_new_parameter = True
    return re.sub(r"<object object at \w+>", "<sentinel>", str(inspect.Signature(parameters)))


@pytest.fixture(scope="module")
def sample_objects():
    """An object for each key of RELEASED_ATTRIBUTES, obtained through the public interface."""
    data, labels, targets = {"x": [1, 2, 3, 4]}, list("aabb"), [0.5, 0.5, 2.5, 2.5]
    classifier, regressor = treecraft.grow(data, labels), treecraft.grow(data, targets)
    explanation = treecraft.explain(classifier, {"x": 1})
    clade = phylo.from_newick("elm[comment];").value
    return {
        "model": classifier,
        "feature": classifier.features[0],
        "reading": classifier.features[0].reading,
        "classification_node": classifier.tree.value,
        "regression_node": regressor.tree.value,
        "proposal": testing.proposal([[1, 0], [0, 1]]),
        "criterion": treecraft.Criterion(impurity=min),
        "catalogue": treecraft.catalogue(),
        "plugin_factory": treecraft.catalogue().offers[0],
        "ranked_split": treecraft.rank_splits(data, labels)[0],
        "pruning_path_step": treecraft.cost_complexity_path(classifier)[0],
        "rule": treecraft.rules(classifier)[0],
        "explanation": explanation,
        "decision_path": explanation.routes[0],
        "path_step": explanation.routes[0].steps[0],
        "classification_scores": treecraft.evaluate(classifier, data, labels),
        "regression_scores": treecraft.evaluate(regressor, data, targets),
        "change": next(iter(treecraft.diff(treecraft.Leaf(1), treecraft.Leaf(2)))),
        "clade": clade,
        "comment": clade.comments[0],
    }


@pytest.mark.parametrize("qualified_name", RELEASED_NAMES)
def test_released_name_is_importable(qualified_name):
    assert resolve_name(qualified_name) is not None


@pytest.mark.parametrize("qualified_name", RELEASED_SIGNATURES)
def test_released_callable_keeps_its_parameters_and_defaults(qualified_name):
    expected = RELEASED_SIGNATURES[qualified_name]
    assert format_released_parameters(resolve_name(qualified_name), expected) == expected


@pytest.mark.parametrize("qualified_name", [name for name in RELEASED_NAMES if ".curried:" in name])
def test_curried_name_wraps_the_public_object(qualified_name):
    name = qualified_name.partition(":")[2]
    public_object = getattr(phylo if name in phylo.__all__ else treecraft, name)
    curried = resolve_name(qualified_name)
    assert (curried.func if inspect.isfunction(public_object) else curried) is public_object


@pytest.mark.parametrize("module_name", RELEASED_MODULE_MEMBERS)
def test_released_module_keeps_its_members(module_name):
    module = resolve_name(module_name)
    expected_names = RELEASED_MODULE_MEMBERS[module_name].split()
    assert [name for name in expected_names if not hasattr(module, name)] == []


@pytest.mark.parametrize("object_name", RELEASED_ATTRIBUTES)
def test_released_object_keeps_its_attributes(sample_objects, object_name):
    expected_names = RELEASED_ATTRIBUTES[object_name].split()
    assert [name for name in expected_names if not hasattr(sample_objects[object_name], name)] == []


def test_read_table_returns_a_table_with_column_and_cells():
    table = treecraft.read_table(Path(__file__).parents[2] / "examples" / "penguins.csv")
    assert table.column("body_mass_g").tolist()[:2] == [3750, 3800]
    assert table.cells("body_mass_g")[:2] == ["3750", "3800"]


@pytest.mark.parametrize(
    ("hook_name", "kind"),
    [
        ("treecraft_criteria", "criterion"),
        ("treecraft_stopping_rules", "stopping rule"),
        ("treecraft_pruners", "pruner"),
    ],
)
def test_released_hook_registers_a_factory(hook_name, kind):
    hook = treecraft.hookimpl(lambda self: {"example": lambda: None})
    plugin_class = type("Plugin", (), {hook_name: hook})
    with treecraft.registered(plugin_class()):
        factory = treecraft.catalogue().offers[-1]
    assert (factory.name, factory.kind) == ("example", kind)
