"""Common ancestors and distances in a phylogeny, and edits that preserve distances."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, islice
from math import fsum
from operator import is_, itemgetter

from attrs import evolve

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.phylo.clade import Clade
from treecraft.tree import EMPTY, Tree, leaves, preorder
from treecraft.tree.edits import get_nodes_on_path, replace_children, replace_non_empty_children
from treecraft.tree.limits import UNVALIDATED_NODE_COUNT, validate_expanded_size
from treecraft.tree.nodes import filter_non_empty, fold_subtrees
from treecraft.tree.traversal import traverse_with_path


def tip_names(tree: Tree[Clade]) -> list[str]:
    """Return the names of the tips of `tree`, from left to right.

    >>> from treecraft.phylo import from_newick
    >>> tip_names(from_newick("((p,q)x,r);"))
    ['p', 'q', 'r']
    """
    nodes = preorder(tree)
    names = [node.value.name for node in islice(nodes, UNVALIDATED_NODE_COUNT) if not node.children]
    if next_nodes := list(islice(nodes, 1)):
        validate_expanded_size(tree)
        names += [node.value.name for node in chain(next_nodes, nodes) if not node.children]
    return names


def common_ancestor(names: Iterable[str], tree: Tree[Clade]) -> Tree[Clade]:
    """Return the smallest subtree that contains all the tips or internal nodes in `names`.

    >>> from treecraft.phylo import from_newick
    >>> common_ancestor(["p", "q"], from_newick("((p,q)x,r);")).value.name
    'x'
    """
    ancestor, _ = _find_ancestor_and_branches(names, tree)
    return ancestor


def distance(one: str, other: str, tree: Tree[Clade]) -> float:
    """Return the total branch length between the nodes named `one` and `other`.

    >>> from treecraft.phylo import from_newick
    >>> distance("p", "r", from_newick("((p:1,q:2):4,r:8);"))
    13.0
    """
    _, branches = _find_ancestor_and_branches([one, other], tree)
    return fsum(map(_require_branch_length, branches))


def keep_tips(names: Iterable[str], tree: Tree[Clade]) -> Tree[Clade]:
    """Return `tree` with only the tips in `names`, preserving the distances between them.

    >>> from treecraft.phylo import from_newick, to_newick
    >>> to_newick(keep_tips(["p", "r", "s"], from_newick("((p:1,q:2):4,r:8,s:16);")))
    '(p:5,r:8,s:16);'
    """
    kept_names = _validate_names(names, dict.fromkeys(tip_names(tree)), "tip")

    def prune_node(node: Tree[Clade], children: tuple[Tree[Clade], ...]) -> Tree[Clade]:
        kept_children = filter_non_empty(children)
        if not kept_children:
            return node if not children and node.value.name in kept_names else EMPTY
        if len(kept_children) == 1 and len(children) > 1:
            return _merge_with_parent(kept_children[0], node.value, is_root=node is tree)
        return replace_children(kept_children, node)

    return fold_subtrees(prune_node, tree, EMPTY)


def ladderize(tree: Tree[Clade], *, reverse: bool = False) -> Tree[Clade]:
    """Return `tree` with siblings sorted by tip count: ascending, or descending with `reverse`.

    >>> from treecraft.phylo import from_newick, to_newick
    >>> to_newick(ladderize(from_newick("(((p,q),r),s);")))
    '(s,(r,(p,q)));'
    """

    def sort_node(
        node: Tree[Clade], child_results: tuple[tuple[int, Tree[Clade]], ...]
    ) -> tuple[int, Tree[Clade]]:
        """Return the tip count of `node` and its sorted subtree, given the same for each child."""
        tip_count = sum(child_tip_count for child_tip_count, _ in child_results) or 1
        sorted_results = sorted(child_results, key=itemgetter(0), reverse=reverse)
        return tip_count, replace_non_empty_children((child for _, child in sorted_results), node)

    return EMPTY if tree is EMPTY else fold_subtrees(sort_node, tree)[1]


def _find_ancestor_and_branches(
    names: Iterable[str], tree: Tree[Clade]
) -> tuple[Tree[Clade], list[Tree[Clade]]]:
    """Return the common ancestor of `names`, and the branches from it to the first and last.

    A branch is represented by its child node. First and last refer to pre-order, in which a subtree
    is contiguous, so the common ancestor of those two is an ancestor of all the others.
    """
    nodes = _find_named_nodes(names, tree)
    first_lineage, last_lineage = _find_lineage(nodes[0], tree), _find_lineage(nodes[-1], tree)
    common_count = sum(map(is_, first_lineage, last_lineage))
    branches = first_lineage[common_count:] + last_lineage[common_count:]
    return first_lineage[common_count - 1], branches


def _find_lineage(target: Tree[Clade], tree: Tree[Clade]) -> list[Tree[Clade]]:
    """Return the subtrees from the root of `tree` to `target`, inclusive."""
    target_path = next(path for path, node in traverse_with_path(tree) if node is target)
    return get_nodes_on_path(target_path, tree)


def _find_named_nodes(names: Iterable[str], tree: Tree[Clade]) -> list[Tree[Clade]]:
    """Return the nodes in `names`, in pre-order; raise if a name is unknown or ambiguous."""
    # A tip takes precedence over an internal node, whose name may be only a support value.
    all_tip_names = set(tip_names(tree))
    candidates = [
        node for node in preorder(tree) if not (node.children and node.value.name in all_tip_names)
    ]
    name_counts = Counter(node.value.name for node in candidates)
    requested_names = _validate_names(names, name_counts, "node")
    for name in requested_names:
        if name_counts[name] > 1:
            raise TreecraftError(
                f"{name_counts[name]} nodes are named {name!r}. Rename all but one."
            )
    return [node for node in candidates if node.value.name in requested_names]


def _validate_names(
    names: Iterable[str], valid_names: Collection[str], node_kind: str
) -> dict[str, None]:
    """Return `names` as an ordered set; raise unless it is a non-empty subset of `valid_names`."""
    unique_names = dict.fromkeys([names] if isinstance(names, str) else names)
    if not unique_names:
        raise TreecraftError(f"names is empty. Pass at least one {node_kind} name.")
    for name in unique_names:
        if name not in valid_names:
            suggestion = format_suggestion(name, filter(None, valid_names))
            raise TreecraftError(f"No {node_kind} is named {name!r}. {suggestion}")
    return unique_names


def _require_branch_length(node: Tree[Clade]) -> float:
    """Return the length of the branch above `node`, or raise TreecraftError if it is missing."""
    if node.value.length is None:
        first_tip = next(leaves(node)).value.name
        location = f"the clade that starts with {first_tip!r}" if node.children else repr(first_tip)
        raise TreecraftError(f"The distance is unknown: the branch above {location} has no length.")
    return node.value.length


def _merge_with_parent(child: Tree[Clade], parent: Clade, *, is_root: bool) -> Tree[Clade]:
    """Return `child` as the replacement for `parent`, with the sum of their branch lengths."""
    clade, parent_length = child.value, parent.length
    if is_root:
        # A root needs no length, and the comments around it, such as [&R], describe the tree.
        parent_length = parent_length or 0.0
        tree_comments = tuple(
            comment for comment in parent.comments if comment.position in ("before", "after_tree")
        )
        clade = evolve(clade, comments=tree_comments + clade.comments)
    length = None if parent_length is None or clade.length is None else parent_length + clade.length
    return evolve(child, value=evolve(clade, length=length))
