"""The SVG of node boxes, edge labels and legends. Sizes are in pixels."""

from collections.abc import Sequence
from functools import lru_cache

from treecraft.export.diagrams.colors import (
    BACKGROUND_COLOR,
    LINE_COLOR,
    NODE_BACKGROUND_COLOR,
    SECONDARY_TEXT_COLOR,
    TEXT_COLOR,
    FillStyle,
    compute_background_color,
    compute_border_color,
)
from treecraft.export.diagrams.node_labels import (
    DETAIL_FONT,
    EDGE_FONT,
    REGULAR_FONT,
    TITLE_FONT,
    LegendEntry,
    NodeLabel,
    compute_bar_pixels,
    format_omitted_classes,
    select_displayed_counts,
    wrap_edge_label,
    wrap_title,
)
from treecraft.export.diagrams.svg_elements import (
    EMPTY_FRAGMENT,
    SvgFragment,
    arrange_in_rows,
    format_fill,
    render_text,
    render_tooltip,
)
from treecraft.export.diagrams.text_metrics import Font, truncate_text

_NODE_PADDING_X, _NODE_PADDING_TOP, _NODE_PADDING_BOTTOM = 8, 6, 4
_EDGE_LABEL_PADDING_X, _EDGE_LABEL_PADDING_TOP = 4, 2
_MIN_BAR_WIDTH, _BAR_HEIGHT = 104, 8
_BAR_MARGIN_TOP, _BAR_MARGIN_BOTTOM = 2, 4
_ANNOTATION_MARGIN_LEFT = 8
_SWATCH_MARGIN_TOP, _SWATCH_MARGIN_RIGHT = 2, 3
_MAX_COUNTS_WIDTH, _COUNT_SPACING, _COUNT_ROW_HEIGHT = 200, 7, 14
_MAX_LEGEND_TEXT_WIDTH, _LEGEND_SPACING, _LEGEND_ROW_HEIGHT = 300, 16, 21


def render_legend(
    title: str, entries: Sequence[LegendEntry], note: str, max_width: int
) -> SvgFragment:
    """Return `title`, `entries` and any `note`, wrapped into rows of `max_width`."""
    heading = truncate_text(title, TITLE_FONT, _MAX_LEGEND_TEXT_WIDTH)
    fragments = [render_text((heading,), TITLE_FONT)]
    for text, fill in entries:
        truncated_text = truncate_text(text, REGULAR_FONT, _MAX_LEGEND_TEXT_WIDTH)
        fragment = _render_swatch_with_text(fill, truncated_text, REGULAR_FONT, TEXT_COLOR)
        fragments.append(fragment._replace(markup=render_tooltip([text]) + fragment.markup))
    if note:
        fragments.append(render_text((note,), REGULAR_FONT, SECONDARY_TEXT_COLOR))
    return arrange_in_rows(fragments, max_width, _LEGEND_SPACING, _LEGEND_ROW_HEIGHT)


@lru_cache(maxsize=4096)
def render_edge_label(edge_items: tuple[str, ...], edge_suffix: str) -> SvgFragment:
    """Return an edge's label, on an opaque background that hides the edge behind it."""
    if not edge_items:
        return EMPTY_FRAGMENT
    text = render_text(wrap_edge_label(edge_items, edge_suffix), EDGE_FONT, centered=True)
    width = text.width + 2 * _EDGE_LABEL_PADDING_X
    height = text.height + _EDGE_LABEL_PADDING_TOP
    full_text = ", ".join(edge_items)
    markup = (
        render_tooltip([f"{full_text} {edge_suffix}" if edge_suffix else full_text])
        + f'<rect width="{width}" height="{height}" rx="4" fill="{BACKGROUND_COLOR}"/>'
        + text.render_at(_EDGE_LABEL_PADDING_X, _EDGE_LABEL_PADDING_TOP)
    )
    return SvgFragment(width, height, markup)


def render_node_box(label: NodeLabel, is_truncated: bool) -> SvgFragment:
    """Return a node's box, whose border is dashed if `is_truncated`."""
    content = _render_model_content(label) if label.bar_segments else _render_plain_content(label)
    width = content.width + 2 * _NODE_PADDING_X
    height = content.height + _NODE_PADDING_TOP + _NODE_PADDING_BOTTOM
    count_lines = [f"{count.class_name}: {count.weight_text}" for count in label.class_counts]
    output_lines = [f"{output.name}: {output.value_text}" for output in label.outputs]
    title = f"{label.title} {label.annotation}" if label.has_adjusted_probability else label.title
    title_lines = [] if label.outputs and label.leaf_fill else [title]
    markup = (
        render_tooltip([*title_lines, *output_lines, *count_lines])
        + _render_node_rectangle(width, height, label.leaf_fill, is_truncated)
        + content.render_at(_NODE_PADDING_X, _NODE_PADDING_TOP)
    )
    return SvgFragment(width, height, markup)


@lru_cache(maxsize=512)
def _render_node_rectangle(width: int, height: int, fill: FillStyle | None, is_dashed: bool) -> str:
    background_color = compute_background_color(fill) if fill else NODE_BACKGROUND_COLOR
    border_color = compute_border_color(fill) if fill else LINE_COLOR
    dash_attribute = ' stroke-dasharray="4 3"' if is_dashed else ""
    return (
        f'<rect width="{width}" height="{height}" rx="6" fill="{background_color}" '
        f'stroke="{border_color}"{dash_attribute}/>'
    )


def _render_plain_content(label: NodeLabel) -> SvgFragment:
    """Return the title above the details, both centered."""
    title = render_text(wrap_title(label), REGULAR_FONT, centered=True)
    if not label.details:
        return title
    details = render_text(label.details, DETAIL_FONT, SECONDARY_TEXT_COLOR, centered=True)
    width = max(title.width, details.width)
    markup = title.render_at((width - title.width) // 2, 0)
    markup += details.render_at((width - details.width) // 2, title.height)
    return SvgFragment(width, title.height + details.height, markup)


def _render_model_content(label: NodeLabel) -> SvgFragment:
    """Return, from top to bottom: title and annotation, bar, class counts, and details."""
    title = render_text(wrap_title(label), TITLE_FONT)
    annotation = EMPTY_FRAGMENT
    if label.annotation:
        annotation = render_text((label.annotation,), REGULAR_FONT)
    counts = _render_class_counts(label)
    details = render_text(label.details, DETAIL_FONT, SECONDARY_TEXT_COLOR)
    header_width = title.width + _ANNOTATION_MARGIN_LEFT + annotation.width
    width = max(_MIN_BAR_WIDTH, header_width, counts.width, details.width)
    bar_top = title.height + _BAR_MARGIN_TOP
    counts_top = bar_top + _BAR_HEIGHT + _BAR_MARGIN_BOTTOM
    details_top = counts_top + counts.height
    elements = (
        title.markup,
        annotation.render_at(width - annotation.width, 0),
        *[_render_bar_segment(*segment, bar_top) for segment in compute_bar_pixels(label, width)],
        counts.render_at(0, counts_top),
        details.render_at(0, details_top),
    )
    return SvgFragment(width, details_top + details.height, "".join(elements))


def _render_class_counts(label: NodeLabel) -> SvgFragment:
    fragments = [
        _render_swatch_with_text(count.fill, count.weight_text, DETAIL_FONT, SECONDARY_TEXT_COLOR)
        for count in select_displayed_counts(label)
    ]
    if omitted_text := format_omitted_classes(label):
        fragments.append(render_text((omitted_text,), DETAIL_FONT, SECONDARY_TEXT_COLOR))
    return arrange_in_rows(fragments, _MAX_COUNTS_WIDTH, _COUNT_SPACING, _COUNT_ROW_HEIGHT)


@lru_cache(maxsize=4096)
def _render_bar_segment(left: int, right: int, fill: FillStyle, top: int) -> str:
    return (
        f'<rect x="{left}" y="{top}" width="{right - left}" height="{_BAR_HEIGHT}" '
        f'fill="{format_fill(fill)}"/>'
    )


@lru_cache(maxsize=4096)
def _render_swatch_with_text(fill: FillStyle, text: str, font: Font, color: str) -> SvgFragment:
    """Return a square of `fill`, followed by `text` in `font` and `color`."""
    swatch_size = font.size - _SWATCH_MARGIN_TOP
    swatch = (
        f'<rect y="{_SWATCH_MARGIN_TOP}" width="{swatch_size}" height="{swatch_size}" rx="2" '
        f'fill="{format_fill(fill)}"/>'
    )
    caption = render_text((text,), font, color)
    caption_left = swatch_size + _SWATCH_MARGIN_RIGHT
    markup = swatch + caption.render_at(caption_left, 0)
    return SvgFragment(caption_left + caption.width, caption.height, markup)
