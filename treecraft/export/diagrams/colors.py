"""The colors of diagrams. The palettes are safe for the common types of color blindness."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

TEXT_COLOR = "#1f2933"
SECONDARY_TEXT_COLOR = "#55606c"
LINE_COLOR = "#a9b2bc"
BACKGROUND_COLOR = "#ffffff"
NODE_BACKGROUND_COLOR = "#f8f9fb"
BAR_BACKGROUND_COLOR = "#e1e5ea"

_YELLOW = "#f0e442"
# The palette of Masataka Okabe and Kei Ito, with dark purple substituted for its black.
CLASS_COLORS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    _YELLOW,
    "#4b2c7f",
)
# Five samples of viridis, by Stéfan van der Walt and Nathaniel Smith, from light to dark.
COLORMAP_STOPS = ("#fde725", "#5ec962", "#21918c", "#3b528b", "#440154")

_MAX_COLORMAP_POSITION = 0.9999  # Below 1, so that every position has a next stop.
_LEAF_BACKGROUND_OPACITY = 0.13
_LEAF_BORDER_DARKENING = 0.2


class FillStyle(NamedTuple):
    """A color, with a pattern when there are more classes than `CLASS_COLORS`."""

    color: str
    pattern: Literal["", "stripes", "dots"] = ""


CLASS_FILLS = (
    *(FillStyle(color) for color in CLASS_COLORS),
    *(FillStyle(color, "stripes") for color in CLASS_COLORS),
    *(FillStyle(color, "dots") for color in CLASS_COLORS),
)
OTHER_CLASSES_FILL = FillStyle("#9aa0a6")


def assign_class_fills(class_counts: Sequence[float]) -> list[FillStyle]:
    """Return a fill for each class.

    With more classes than `CLASS_COLORS`, fills are assigned in descending order of
    `class_counts`, and the classes beyond `CLASS_FILLS` share `OTHER_CLASSES_FILL`.
    """
    class_indices = list(range(len(class_counts)))
    if len(class_indices) > len(CLASS_COLORS):
        class_indices.sort(key=lambda index: -class_counts[index])
    fills_by_index = dict(zip(class_indices, CLASS_FILLS, strict=False))
    return [fills_by_index.get(index, OTHER_CLASSES_FILL) for index in range(len(class_counts))]


def sample_colormap(position: float) -> FillStyle:
    """Return the fill at `position`, from 0 to 1, by interpolating between `COLORMAP_STOPS`."""
    scaled_position = min(position, _MAX_COLORMAP_POSITION) * (len(COLORMAP_STOPS) - 1)
    stop_index = int(scaled_position)
    start_color, end_color = COLORMAP_STOPS[stop_index : stop_index + 2]
    return FillStyle(_blend_colors(start_color, end_color, round(scaled_position % 1, 2)))


def compute_background_color(fill: FillStyle) -> str:
    """Return the color of `fill`, lightened enough to be the background of text."""
    return _blend_colors(BACKGROUND_COLOR, fill.color, _LEAF_BACKGROUND_OPACITY)


def compute_border_color(fill: FillStyle) -> str:
    """Return the color of `fill`, darkened enough to be visible as a thin line."""
    return _blend_colors(fill.color, TEXT_COLOR, _LEAF_BORDER_DARKENING)


def get_pattern_color(fill: FillStyle) -> str:
    """Return the color of the stripes or dots of `fill`: white, except on yellow."""
    return SECONDARY_TEXT_COLOR if fill.color == _YELLOW else BACKGROUND_COLOR


@lru_cache(maxsize=1024)
def _blend_colors(start_color: str, end_color: str, fraction: float) -> str:
    """Return the "#rrggbb" color that is `fraction` of the way from one color to the other."""
    channels = zip(bytes.fromhex(start_color[1:]), bytes.fromhex(end_color[1:]), strict=True)
    return "#" + bytes(round(start + (end - start) * fraction) for start, end in channels).hex()
