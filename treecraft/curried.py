"""The public functions, curried for `toolz.pipe`.

Calling a function with too few arguments returns a function of the remaining ones. Pass `target=`
to a learner by keyword, so that the data is the remaining argument.

>>> from toolz import pipe
>>> from treecraft import curried as tc
>>> print(pipe(tc.level_tree(9), tc.cut(1), tc.map_values(int), tc.render(style="ascii")))
1
|-- 2
`-- 2

Every public name of `treecraft` and `treecraft.phylo` is available, and is imported on first use.
The declarations below are for editors and type checkers.
"""

from collections.abc import Callable
from inspect import isfunction
from typing import Any

from toolz import curry

import treecraft
from treecraft import phylo

Curried = Callable[..., Any]

# Trees
cut: Curried
diff: Curried
filter_tree: Curried
find: Curried
fold: Curried
from_dict: Curried
from_nested: Curried
from_pairs: Curried
from_paths: Curried
height: Curried
leaves: Curried
level_subtree: Curried
level_tree: Curried
levelorder: Curried
levels: Curried
map_values: Curried
paths: Curried
postorder: Curried
preorder: Curried
render: Curried
render_lines: Curried
replace: Curried
scan_down: Curried
size: Curried
sort_children: Curried
subtree: Curried
to_dict: Curried
to_nested: Curried
to_pairs: Curried
to_paths: Curried
unfold: Curried
update: Curried

# Phylogenies
common_ancestor: Curried
distance: Curried
from_newick: Curried
from_newick_all: Curried
keep_tips: Curried
ladderize: Curried
phylogram: Curried
tip_names: Curried
to_newick: Curried

# Models
collapse: Curried
cost_complexity_path: Curried
evaluate: Curried
explain: Curried
fit: Curried
force_split: Curried
grow: Curried
importances: Curried
load: Curried
merge_alike: Curried
predict: Curried
predict_proba: Curried
predict_row: Curried
prune: Curried
prune_where: Curried
rank_splits: Curried
read_table: Curried
recount: Curried
rules: Curried
save: Curried
segments: Curried
to_dot: Curried
to_html: Curried
to_mermaid: Curried
to_python: Curried
to_sql: Curried
to_svg: Curried

__all__ = sorted({*dir(treecraft), *phylo.__all__} - {"curried"})


def __getattr__(name: str) -> Any:
    """Return the public attribute `name`, curried if it is a function, and cache it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    attribute = getattr(phylo if name in phylo.__all__ else treecraft, name)
    if isfunction(attribute):
        attribute = curry(attribute)
    globals()[name] = attribute
    return attribute


def __dir__() -> list[str]:
    return __all__
