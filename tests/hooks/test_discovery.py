"""Discovery of installed plugins: each is a module and its metadata in a directory on sys.path."""

import subprocess
import sys
from functools import cache

import pytest

from treecraft import TreecraftError, TreecraftWarning, catalogue
from treecraft.hooks import discovery, registry

VALID_PLUGIN_SOURCE = """
import treecraft

@treecraft.hookimpl
def treecraft_stopping_rules():
    return {"never": lambda: lambda proposal: False}
"""


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_get_installed_catalogue", cache(discovery.discover_plugins))
    registry._warn_once.cache_clear()

    def write_package(package, source):
        (tmp_path / f"{package}.py").write_text(source)
        dist_info = tmp_path / f"{package}-1.0.dist-info"
        dist_info.mkdir()
        metadata = f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        (dist_info / "METADATA").write_text(metadata)
        (dist_info / "entry_points.txt").write_text(f"[treecraft]\nplugin = {package}\n")

    yield write_package
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import nonexistent_module", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (VALID_PLUGIN_SOURCE.replace("_rules", "_rule"), "Did you mean 'treecraft_stopping_rules'"),
        (VALID_PLUGIN_SOURCE.replace("_rules()", "_rules(config)"), "config"),
        (VALID_PLUGIN_SOURCE.replace("return", "return 1 / 0,"), "ZeroDivisionError"),
    ],
)
def test_resolve_rule_warns_once_and_succeeds_when_another_plugin_fails(
    install_plugin, source, reason
):
    install_plugin("alder", source)
    install_plugin("birch", VALID_PLUGIN_SOURCE)
    message = f"(?s)of alder failed to load.*{reason}"
    with pytest.warns(TreecraftWarning, match=message) as caught_warnings:
        rules = [registry.resolve_rule(name) for name in ("never", "max_depth=1")]
    assert len(caught_warnings) == 1
    assert rules[0](None) is False
    assert [failure.package for failure in catalogue().failures] == ["alder"]


def test_resolve_rule_mentions_failed_plugins_for_an_unknown_name(install_plugin):
    install_plugin("alder", "import nonexistent_module")
    with pytest.raises(TreecraftError, match=r"(?s)no stopping rule 'never'.*alder failed"):
        registry.resolve_rule("never")


def test_resolve_rule_names_both_packages_for_an_ambiguous_name(install_plugin):
    install_plugin("alder", VALID_PLUGIN_SOURCE)
    install_plugin("birch", VALID_PLUGIN_SOURCE)
    with pytest.raises(TreecraftError, match="'never' is defined by alder and birch"):
        registry.resolve_rule("never")
    assert registry.resolve_rule("birch/never").__module__ == "birch"


def test_resolving_builtins_does_not_import_numpy():
    script = """
import sys
from treecraft.hooks import discovery, registry

discovery.entry_points = lambda group: []  # An installed plugin may import NumPy itself.
registry.resolve_criterion("gini")
registry.resolve_rule("chi_square=0.01")
registry.resolve_pruner("pessimistic")
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "treecraft.builtin.pruners" in modules
    assert "numpy" not in modules
