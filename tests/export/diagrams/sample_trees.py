"""Trees and models to draw. They are built directly, so that no test depends on the learner."""

import random
from xml.etree import ElementTree

from treecraft import Leaf, Node, preorder, unfold
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Decision, Moments, Tally
from treecraft.phylo import Clade, from_newick
from treecraft.table.kinds import Feature

# Labels that are syntax in some output format, or are not ASCII.
SPECIAL_LABELS = [
    "m,n", "p q", "it's", "R&D", "&amp;", "<b>", "root", "None", 'say "hi"', "back\\slash\\",
    "\\N \\G \\l", "</script><script>window.broken=1</script>", "<!--<script>", "]]>", "$title",
    "<img src=x onerror=window.broken=1>", "a|b", "{x}", "[y]", "#35;", "`code`", "**bold**",
    "_under_", "1. item", "- dash", "%%{init: {}}%%", "$$x^2$$", "fa:fa-car", "direction LR",
    "style a:#f00;", "end", "www.example.org", "楓の木", "naïve Ωμέγα", "🌳", "ﬂ°°60¶ß",
]  # fmt: skip
UNPRINTABLE_LABEL = "nul\0 esc\x1b tab\t override\u202e surrogate\ud800 \uffff"
ESCAPED_LABEL = r"nul\x00 esc\x1b tab\t override\u202e surrogate\ud800 \uffff"

APE_PHYLOGENY = from_newick(
    "(((human:6,chimp:6)98:2,gorilla:8)100:8,orangutan:12,(siamang:4,lar:4):14);"
)


def build_leaf(*class_counts):
    return Leaf(Tally(class_counts))


def build_split_node(split, *children):
    class_counts = tuple(map(sum, zip(*(child.value.counts for child in children), strict=True)))
    return Node(Decision(split, Tally(class_counts)), children)


def build_model(tree, classes=("No", "Yes"), target="wait", **options):
    """Return the model of `tree`, with a feature for each column that it splits on."""
    splits = {node.value.column: node.value.split for node in preorder(tree) if node.children}
    features = tuple(
        Feature(name, "text", categorical=True)
        if hasattr(split, "groups")
        else Feature(name, "number")
        for name, split in splits.items()
    )
    return Model(tree, features, Feature(target, "text"), tuple(classes), **options)


RESTAURANT_MODEL = build_model(
    build_split_node(
        Multiway("Patrons", ("Full", "None", "Some")),
        build_split_node(
            Threshold("minutes", 45.0),
            build_split_node(Threshold("minutes", 12.5), build_leaf(0, 3), build_leaf(1, 2)),
            build_split_node(Gap("price"), build_leaf(4, 0), build_leaf(1.5, 0.5)),
        ),
        build_leaf(2, 0),
        build_leaf(0, 1200),
    )
)
MISSING_BRANCH_MODEL = build_model(
    build_split_node(Threshold("x", 2.0, missing=1), build_leaf(3, 0), build_leaf(0, 1))
)
LONG_GROUP_MODEL = build_model(
    build_split_node(
        Grouping("town", (tuple(f"town {index}" for index in range(300)), ("port",)), missing=0),
        build_split_node(Threshold("x", 2.0, 1, True), build_leaf(3, 0), build_leaf(0, 4)),
        build_split_node(Gap("x"), build_leaf(3, 0), build_leaf(0, 1)),
    )
)
REGRESSION_MODEL = build_model(
    Node(
        Decision(Threshold("carat", 1.0), Moments(30, 20.0, 204.0)),
        [Leaf(Moments(20, 10.0, 4.0)), Leaf(Moments(10, 40.0, 4.0))],
    ),
    classes=(),
    target="price",
)


def build_model_with_names(names):
    """Return a model in which each of `names` is a column, a category and a class."""
    classes = sorted(names)
    subtrees = []
    for name in names:
        pure_leaf = build_leaf(*(float(name == class_name) for class_name in classes))
        subtrees.append(build_split_node(Threshold(name, 0.5), pure_leaf, pure_leaf))
    tree = build_split_node(Multiway("column", tuple(names)), *subtrees)
    return build_model(tree, classes, target=names[0])


def build_multiclass_model(class_count):
    """Return a model with one split of 300 categories, whose later classes have larger counts."""
    towns = tuple(f"town {index}" for index in range(300))
    tree = build_split_node(
        Grouping("town", (towns[:200], towns[200:])),
        build_leaf(*range(1, class_count + 1)),
        build_leaf(*[0] * (class_count - 1), 9),
    )
    return build_model(tree, [f"class {index:03}" for index in range(class_count)])


def build_random_model(leaf_count, seed=0):
    """Return a model of three classes whose binary tree has a random shape."""
    rng, subtrees = random.Random(seed), []
    for remaining_count in reversed(range(leaf_count)):
        subtrees.append(build_leaf(*(float(rng.randint(0, 40)) for _ in "abc")))
        while len(subtrees) > 1 and (not remaining_count or rng.random() < 0.45):
            split = Threshold(f"column {rng.randrange(9)}", round(rng.random(), 3))
            subtrees[-2:] = [build_split_node(split, *subtrees[-2:])]
    return build_model(subtrees[0], "abc")


def build_deep_tree(depth, create_value=str):
    """Return a binary tree whose left children are leaves, with `create_value(node depth)`."""

    def expand_node(signed_depth):  # It is negative for a left child.
        is_internal = 0 <= signed_depth < depth
        children = [-signed_depth - 1, signed_depth + 1] if is_internal else []
        return create_value(abs(signed_depth)), children

    return unfold(expand_node, 0)


def build_deep_phylogeny(depth):
    return build_deep_tree(depth, lambda node_depth: Clade(f"t{node_depth}", 0.5))


def build_flat_tree(labels):
    """Return a root named "top" with a leaf for each of `labels`."""
    return Node("top", [Leaf(label) for label in labels])


def extract_text_lines(svg):
    """Return the content of each `<text>` element of `svg`."""
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]
