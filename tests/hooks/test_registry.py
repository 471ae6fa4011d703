from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import attrgetter
from types import SimpleNamespace

import pytest

from treecraft import Criterion, TreecraftError, catalogue, chi_square, hookimpl, registered
from treecraft.hooks.registry import resolve_criterion, resolve_pruner, resolve_rule


def build_power_criterion(q=2.0, *, scale: float = 1.0):
    """One minus the sum
    of powers.

    More detail.
    """
    return Criterion(impurity=lambda proportions: scale * (1 - (proportions**q).sum()))


class PowerPlugin:
    @hookimpl
    def treecraft_criteria(self):
        return {"power": build_power_criterion, "cube": partial(build_power_criterion, 3)}


def get_factory_names():
    return {factory.name for factory in catalogue().offers}


def test_resolve_returns_an_object_unchanged():
    criterion = build_power_criterion()
    assert resolve_criterion(criterion) is criterion
    assert resolve_rule(bool) is resolve_pruner(bool) is bool


def test_resolve_rule_passes_options_to_the_factory():
    assert resolve_rule("chi_square=0.01,corrected=true") == chi_square(0.01, corrected=True)


def test_resolve_rule_calls_a_factory_passed_as_a_rule():
    assert resolve_rule(chi_square) == chi_square()


def test_resolve_criterion_returns_one_object_for_equal_strings():
    with registered(PowerPlugin()):
        assert resolve_criterion("power=3") is resolve_criterion("power=3")
        assert resolve_criterion("power=3").name == "power=3"
        assert resolve_criterion("power=3") != resolve_criterion("power=4")


def test_catalogue_describes_each_factory():
    with registered(PowerPlugin()):
        factories = catalogue().offers[-2:]
    assert list(map(attrgetter("kind", "name", "options", "summary", "package"), factories)) == [
        ("criterion", "power", "q=2.0, scale=1.0", "One minus the sum of powers.", "PowerPlugin"),
        ("criterion", "cube", "scale=1.0", "One minus the sum of powers.", "PowerPlugin"),
    ]


def test_registered_nests_and_restores_the_catalogue():
    original_names = get_factory_names()
    with registered(criteria={"outer": build_power_criterion}):
        resolve_criterion("outer")
        with (
            pytest.raises(KeyError, match="abort"),
            registered(stopping_rules={"inner": lambda: bool}),
        ):
            raise KeyError("abort")
        with registered(pruners={"inner": lambda: bool}):
            assert get_factory_names() == original_names | {"outer", "inner"}
        assert get_factory_names() == original_names | {"outer"}
    with pytest.raises(TreecraftError, match="no criterion 'outer'"):
        resolve_criterion("outer")


def test_registered_does_not_affect_other_threads():
    with ThreadPoolExecutor(1) as pool:
        original_names = pool.submit(get_factory_names).result()
        with registered(PowerPlugin()):
            assert pool.submit(get_factory_names).result() == original_names


def test_resolve_criterion_raises_only_for_the_ambiguous_name():
    with registered(criteria={"gini": build_power_criterion}):
        with pytest.raises(TreecraftError, match="defined by treecraft-toolkit and registered"):
            resolve_criterion("gini")
        assert resolve_criterion("gain").concave
        assert resolve_criterion("treecraft-toolkit/gini").concave
        assert not resolve_criterion("registered/gini=3").concave


def test_resolve_criterion_accepts_one_factory_registered_twice():
    with registered(PowerPlugin(), criteria={"power": build_power_criterion}):
        assert resolve_criterion("power").name == "power"


@pytest.mark.parametrize(
    ("resolve", "spec", "message"),
    [
        (resolve_criterion, "gimi", "Did you mean 'gini'"),
        (resolve_criterion, "max_depth=3", "It is a stopping rule"),
        (resolve_criterion, "gini=2", "takes no options"),
        (resolve_criterion, max, r"Pass Criterion\(impurity="),
        (resolve_rule, "max-depth=3", "Did you mean 'max_depth'"),
        (resolve_rule, "chi_square:corected=true", "Did you mean 'corrected'"),
        (resolve_rule, "max_depth", "as in 'max_depth=N'"),
        (resolve_rule, "min_gain=0,5", "too many"),
        (resolve_rule, 3, "3 is not a stopping rule"),
        (resolve_pruner, "zzz", "no pruner 'zzz'"),
    ],
)
def test_resolve_suggests_a_correction_for_an_invalid_spec(resolve, spec, message):
    with pytest.raises(TreecraftError, match=message):
        resolve(spec)


@pytest.mark.parametrize(
    ("factory", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: None, "returned None")]
)
def test_resolve_criterion_names_a_failing_factory(factory, message):
    with (
        registered(criteria={"invalid": factory}),
        pytest.raises(TreecraftError, match=f"'invalid' of registered .*{message}"),
    ):
        resolve_criterion("invalid")


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({}, "has no hook"),
        ({"treecraft_critera": hookimpl(lambda: {})}, "Did you mean 'treecraft_criteria'"),
        ({"treecraft_criteria": lambda: {}}, "decorated with @treecraft.hookimpl"),
        ({"treecraft_criteria": hookimpl(partial(dict))}, "plain function"),
        ({"treecraft_criteria": hookimpl(lambda: None)}, "dict of name to factory, not None"),
        (
            {"treecraft_criteria": hookimpl(lambda: [build_power_criterion])},
            "dict of name to factory",
        ),
        (
            {"treecraft_criteria": hookimpl(lambda: {"a b": build_power_criterion})},
            "not a valid criterion name",
        ),
        (
            {"treecraft_criteria": hookimpl(lambda: {"a": build_power_criterion()})},
            "function that returns",
        ),
    ],
)
def test_registered_raises_for_a_malformed_plugin(hooks, message):
    with pytest.raises(TreecraftError, match=message), registered(SimpleNamespace(**hooks)):
        pass


def test_registered_names_a_plugin_whose_hook_raises():
    broken = SimpleNamespace(__name__="broken", treecraft_criteria=hookimpl(lambda: 1 / 0))
    with pytest.raises(TreecraftError, match="'broken' raised ZeroDivision"), registered(broken):
        pass


def test_registered_names_a_factory_without_a_signature():
    with pytest.raises(TreecraftError, match="criterion 'u'"), registered(criteria={"u": dict}):
        pass
