"""A Hypothesis strategy and sample Newick text for the phylogeny tests."""

from functools import cache
from itertools import count

from hypothesis import strategies as st

from tests.tree.sample_trees import LARGE_DEPTH, generate_trees
from treecraft import scan_down
from treecraft.phylo import Clade


def build_phylogeny(length_tree):
    """Return clades named n0, n1, ... in pre-order, with the lengths in `length_tree`."""
    indices = count()
    return scan_down(lambda _, length: Clade(f"n{next(indices)}", float(length)), None, length_tree)


def generate_phylogenies():
    """Return a strategy for trees with distinct names and integer lengths, whose sums are exact."""
    return generate_trees(st.integers(0, 9), allow_empty_and_shared=False).map(build_phylogeny)


@cache
def build_deep_newick():
    """Return `(((t0:1,t1:1):1,t2:1):1,...` with LARGE_DEPTH tips."""
    outer_clades = "".join(f",t{index}:1):1" for index in range(1, LARGE_DEPTH))
    return "(" * (LARGE_DEPTH - 1) + "t0:1" + outer_clades + ";"
