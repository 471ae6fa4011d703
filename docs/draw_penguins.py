"""Regenerate docs/penguins.svg, the diagram in the README."""

from pathlib import Path

from treecraft import grow, max_depth, read_table, to_svg

OUTPUT_PATH = Path(__file__).with_name("penguins.svg")
DATA_PATH = Path(__file__).parent.parent / "examples" / "penguins.csv"


def render_penguin_tree() -> str:
    """Return the SVG of a depth-2 tree that predicts a penguin's species."""
    penguins = read_table(DATA_PATH)
    model = grow(
        penguins, "species", multiway=False, stop=[max_depth(2)], missing_strategy="learned"
    )
    return to_svg(model)


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_penguin_tree(), encoding="utf-8")
