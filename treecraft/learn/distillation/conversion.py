"""Converting a searched tree to a `NodeTable` that counts real rows."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from treecraft.kernels.binned.arrays import MISSING_CODE
from treecraft.learn.distillation.binning import build_split
from treecraft.learn.distillation.lookahead import SearchedNode
from treecraft.learn.distillation.sample import Sample
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Split, Threshold
from treecraft.prediction.aggregation import (
    compute_node_summaries,
    update_missing_by_default,
)
from treecraft.table.columns import Array, Dataset


def build_searched_table(
    nodes: Sequence[SearchedNode],
    codes: Array,
    sample: Sample,
    template: NodeTable,
    dataset: Dataset,
) -> NodeTable:
    """Return `template` with the splits of `nodes`, and the summaries of the rows of `dataset`.

    `codes` are those that were searched: the rows of `sample`, and then any synthetic ones.
    """
    tree = evolve(
        template,
        parents=[node.parent for node in nodes],
        child_counts=[0 if node.goes_right is None else 2 for node in nodes],
        splits=[_build_node_split(node, codes, sample) for node in nodes],
        summaries=[template.summaries[0]] * len(nodes),
    )
    if len(sample.targets) < sample.dataset.table.row_count:
        return count_all_rows(tree, dataset)
    return evolve(tree, summaries=compute_node_summaries(tree, dataset))


def count_all_rows(tree: NodeTable, dataset: Dataset) -> NodeTable:
    """Return `tree`, whose splits were not chosen on exactly `dataset`, with its summaries.

    A threshold that none of its missing values reach sends them to its larger branch.
    """
    splits = update_missing_by_default(tree, dataset)
    tree = evolve(tree, summaries=compute_node_summaries(tree, dataset))
    for node, split in enumerate(splits):
        if isinstance(split, Threshold) and split.missing_by_default:
            left, right = tree.children[node]
            splits[node] = evolve(split, missing=int(tree.weights[right] > tree.weights[left]))
    return evolve(tree, splits=splits)


def _build_node_split(node: SearchedNode, codes: Array, sample: Sample) -> Split | None:
    if node.goes_right is None:
        return None
    real_rows = node.rows[node.rows < len(sample.targets)]
    real_codes, default_branch = codes[node.column].take(real_rows), None
    if real_codes.min() != MISSING_CODE:
        default_branch = int(
            np.bincount(node.goes_right[real_codes], sample.weights[real_rows]).argmax()
        )
    node_codes = codes[node.column].take(node.rows)
    return build_split(sample.columns[node.column], node.goes_right, node_codes, default_branch)
