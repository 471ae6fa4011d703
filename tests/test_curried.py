import inspect
import subprocess
import sys

import pytest
from toolz import curry, pipe

import treecraft
from treecraft import curried as tc

TOOLKIT_SCRIPT = """
import sys
from treecraft import curried as tc
tree = tc.ladderize(tc.from_newick("((a:1,楓:2):1,c:3);"))
tc.phylogram(tree), tc.render(style="topdown")(tree), tc.to_dict(tree)
print(sorted({"numpy", "numba"} & set(sys.modules)))
"""


def test_curried_toolkit_functions_compose_in_pipe():
    steps = tc.from_newick, tc.keep_tips(["p", "r"]), tc.map_values(str), tc.render(style="plain")
    assert pipe("((p:1,q:2):4,r:8)root;", *steps) == "root\np:5\nr:8"


def test_curried_model_functions_compose_in_pipe():
    table = {"x": [1, 2, 3, 4], "y": list("aabb")}
    model = pipe(table, tc.grow(target="y"))
    assert list(pipe(table, tc.predict(model))) == table["y"]
    assert pipe(model, tc.render(style="ascii")) == treecraft.render(model, style="ascii")


def test_getattr_returns_original_object_when_not_function():
    assert (tc.Leaf, tc.EMPTY) == (treecraft.Leaf, treecraft.EMPTY)


def test_getattr_raises_when_name_is_unknown():
    with pytest.raises(AttributeError, match="no attribute 'flod'"):
        _ = tc.flod


def test_dir_contains_every_annotated_name():
    assert [name for name in inspect.get_annotations(tc) if name not in dir(tc)] == []


def test_annotations_declare_every_function_that_takes_a_tree_or_data():
    functions = {name for name in dir(tc) if isinstance(getattr(tc, name), curry)}
    plugin_names = {factory.name for factory in treecraft.catalogue().offers}
    assert functions - plugin_names - set(inspect.get_annotations(tc)) == {
        "catalogue",
        "registered",
    }


def test_curried_learner_accepts_objective_and_constraints():
    table = {"x": [1, 2], "years": [0.5, 4], "y": [1, 2]}
    learner = tc.grow(target="y", criterion="poisson=years", monotonic={"x": -1})
    assert tc.predict(pipe(table, learner))(table).tolist() == [2, 0.5]
    assert tc.Objective is treecraft.Objective


def test_curried_toolkit_imports_neither_numpy_nor_numba():
    output = subprocess.check_output([sys.executable, "-c", TOOLKIT_SCRIPT], text=True)
    assert output.strip() == "[]"
