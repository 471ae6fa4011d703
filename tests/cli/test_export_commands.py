import io
from pathlib import Path

import pytest

import treecraft
from tests.model.sample_models import build_classifier
from treecraft import phylo, render

NEWICK = "((p:1,q:2):4,r:8);"


@pytest.fixture(autouse=True)
def _write_newick_files(_enter_working_directory):
    Path("one.nwk").write_text(NEWICK)
    Path("two.nwk").write_text(NEWICK * 2)


def test_show_detects_model_without_json_extension(run_command):
    Path("boats.json").rename("boats")
    assert run_command("show boats") == (0, render(build_classifier()) + "\n", "")


def test_show_applies_style_and_max_depth(run_command):
    expected = render(build_classifier(), "ascii", max_depth=1)
    assert run_command("show boats.json --style ascii --max-depth 1").stdout == expected + "\n"


def test_show_reads_model_from_stdin(run_command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("boats.json").read_bytes())))
    assert run_command("show -") == run_command("show boats.json")


def test_show_json_equals_saved_file(run_command):
    assert run_command("show boats.json --json").stdout == Path("boats.json").read_text()


def test_show_draws_phylogram_for_each_newick_tree(run_command):
    phylogram = phylo.phylogram(phylo.from_newick(NEWICK), width=30) + "\n"
    assert run_command("show one.nwk --width 30").stdout == phylogram
    assert run_command("show two.nwk --width 30").stdout == f"{phylogram}\n{phylogram}"


def test_show_truncates_phylogram_at_max_depth(run_command):
    assert "q" not in run_command("show one.nwk --max-depth 1").stdout


@pytest.mark.parametrize(
    ("format_name", "extension", "function_name"),
    [
        ("svg", "svg", "to_svg"),
        ("html", "html", "to_html"),
        ("dot", "gv", "to_dot"),
        ("mermaid", "mmd", "to_mermaid"),
        ("sql", "SQL", "to_sql"),
        ("python", "py", "to_python"),
        ("rules", "rules", "rules"),
        ("text", "txt", "render"),
    ],
)
def test_export_selects_format_by_name_or_extension(
    run_command, format_name, extension, function_name
):
    expected = str(getattr(treecraft, function_name)(build_classifier())).rstrip("\n") + "\n"
    assert run_command(f"export boats.json --format {format_name}") == (0, expected, "")
    assert run_command(f"export boats.json -o tree.{extension}") == (0, "", "")
    assert Path(f"tree.{extension}").read_text("utf-8") == expected


def test_export_passes_options_to_export_function(run_command):
    sql = treecraft.to_sql(build_classifier(), "spark", probability="b", average=False)
    command_line = "export boats.json -f sql --dialect spark --probability b --no-average"
    assert run_command(command_line).stdout == sql + "\n"
    svg = treecraft.to_svg(phylo.from_newick(NEWICK), max_depth=1)
    assert run_command("export one.nwk -f svg --max-depth 1").stdout.rstrip() == svg.rstrip()


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("show boats.csv", "boats.csv is not a model, and cannot be read as Newick"),
        ("show absent.json", "Cannot read absent.json"),
        ("show boats.json --style asci", "Did you mean 'ascii'?"),
        ("show one.nwk --json", "for models"),
        ("export boats.json", "Choose a --format"),
        ("export boats.json -o tree.png", "Choose a --format"),
        ("export boats.json -f svg -o boats.json", "is an input"),
        ("export boats.json -f sql --max-depth 1", "--max-depth does not apply"),
        ("export boats.json -f svg --no-average", "--no-average does not apply"),
        ("export one.nwk -f sql", "for models"),
        ("export two.nwk -f svg", "contains 2 trees"),
    ],
)
def test_show_and_export_exit_1_on_invalid_input(run_failing_command, command_line, message):
    assert message in run_failing_command(command_line)
