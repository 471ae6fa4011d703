"""Phylogenies: trees whose values are `Clade` objects, with Newick input and output."""

from treecraft.phylo.clade import Clade, Comment
from treecraft.phylo.newick_parser import from_newick, from_newick_all
from treecraft.phylo.newick_writer import to_newick
from treecraft.phylo.queries import common_ancestor, distance, keep_tips, ladderize, tip_names
from treecraft.phylo.text_phylogram import phylogram

__all__ = [
    "Clade",
    "Comment",
    "common_ancestor",
    "distance",
    "from_newick",
    "from_newick_all",
    "keep_tips",
    "ladderize",
    "phylogram",
    "tip_names",
    "to_newick",
]
