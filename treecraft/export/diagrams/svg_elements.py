"""SVG primitives: measured fragments of markup, text, tooltips and fills. Sizes are in pixels."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from math import ceil
from typing import NamedTuple

from treecraft.export.diagrams.colors import TEXT_COLOR, FillStyle, get_pattern_color
from treecraft.export.diagrams.text_metrics import Font, measure_width, sanitize_text

_LINE_SPACING = 3
_PATTERN_TEMPLATES = {
    "stripes": '<path d="M-1 1l2-2M0 5l5-5M4 6l2-2" stroke="{color}" stroke-width="1.2"/>',
    "dots": '<circle cx="2.5" cy="2.5" r="1.2" fill="{color}"/>',
}


class SvgFragment(NamedTuple):
    """Markup and the size of its bounding box, whose top left corner is at the origin."""

    width: int
    height: int
    markup: str

    def render_at(self, x: int, y: int) -> str:
        """Return the markup, translated so that its top left corner is at (`x`, `y`)."""
        return self.markup and f'<g transform="translate({x} {y})">{self.markup}</g>'


EMPTY_FRAGMENT = SvgFragment(0, 0, "")


@lru_cache(maxsize=4096)
def render_text(
    lines: tuple[str, ...], font: Font, color: str = TEXT_COLOR, centered: bool = False
) -> SvgFragment:
    """Return a `<text>` element for each of `lines`, which must be printable."""
    line_widths = [ceil(measure_width(line, font)) for line in lines]
    width, line_height = max(line_widths), font.size + _LINE_SPACING
    style = _format_text_attributes(font, color, width // 2 if centered else None)
    markup = ""
    for index, line in enumerate(lines):
        attributes = style
        if line.isascii():
            # The measured width of ASCII is exact, so a wider fallback font is scaled to fit it.
            attributes += f' textLength="{line_widths[index]}" lengthAdjust="spacingAndGlyphs"'
        baseline = index * line_height + font.size - 1
        markup += f'<text y="{baseline}" {attributes}>{escape(line, quote=False)}</text>'
    return SvgFragment(width, line_height * len(lines), markup)


@lru_cache(maxsize=512)
def _format_text_attributes(font: Font, color: str, center_x: int | None) -> str:
    anchor = "" if center_x is None else f' x="{center_x}" text-anchor="middle"'
    weight = ' font-weight="bold"' if font.bold else ""
    return f'font-size="{font.size}" fill="{color}"{anchor}{weight}'


def render_tooltip(lines: Iterable[str]) -> str:
    """Return a `<title>` element, which is the tooltip of the group that contains it."""
    text = "\n".join(map(sanitize_text, lines))
    return f"<title>{escape(text, quote=False)}</title>"


def render_pattern(fill: FillStyle) -> str:
    """Return the `<pattern>` element that defines `fill`, which must have a pattern."""
    shape = _PATTERN_TEMPLATES[fill.pattern].format(color=get_pattern_color(fill))
    pattern_id = _format_pattern_id(fill)
    return (
        f'<pattern id="{pattern_id}" width="5" height="5" patternUnits="userSpaceOnUse">'
        f'<rect width="5" height="5" fill="{fill.color}"/>{shape}</pattern>'
    )


def format_fill(fill: FillStyle) -> str:
    """Return the value of the `fill` attribute: a color, after its pattern's URL if it has one."""
    return f"url(#{_format_pattern_id(fill)}) {fill.color}" if fill.pattern else fill.color


def _format_pattern_id(fill: FillStyle) -> str:
    """Return an id that depends only on `fill`, so that several SVGs can share an HTML page."""
    return f"treecraft-{fill.pattern}-{fill.color[1:]}"


def arrange_in_rows(
    fragments: Sequence[SvgFragment], max_width: int, spacing: int, row_height: int
) -> SvgFragment:
    """Return `fragments` from left to right, wrapped into rows of `max_width`."""
    x = y = width = 0
    markup = ""
    for fragment in fragments:
        if x and x + fragment.width > max_width:
            x, y = 0, y + row_height
        markup += fragment.render_at(x, y)
        width = max(width, x + fragment.width)
        x += fragment.width + spacing
    return SvgFragment(width, y + row_height if fragments else 0, markup)
