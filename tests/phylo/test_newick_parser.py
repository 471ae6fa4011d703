import pytest

from treecraft import TreecraftError
from treecraft.phylo import from_newick, from_newick_all, tip_names, to_newick

TWO_TREES_NEWICK = "[one](a,b);\n[two] (c,\nd);"


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("('hen''s egg':1,'x (y); z:w':2);", ["hen's egg", "x (y); z:w"]),
        ("(p_1,q_2);", ["p_1", "q_2"]),
        ("(O'Brien,D'Arcy);", ["O'Brien", "D'Arcy"]),
        ("(Homo sapiens , Pan);", ["Homo sapiens", "Pan"]),
        ("(\"a, b\",'[c]');", ["a, b", "[c]"]),
        ("(,(,));", ["", "", ""]),
        ("a;", ["a"]),
    ],
)
def test_from_newick_parses_quoted_and_unquoted_names(text, expected_names):
    assert tip_names(from_newick(text)) == expected_names


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff((a:1,b:2)x:3,c);\r\n",
        " (\n\t( a : 1 ,\r\n b:\n2.0\n) x :3e0\n, c\n)\n;\n\n",
        "((a:1,b:2)x:3,c)",
        "((a:+1.,'b':2)x:3,c:);;",
    ],
)
def test_from_newick_returns_equal_tree_when_only_formatting_differs(text):
    assert from_newick(text) == from_newick("((a:1,b:2)x:3,c);")


def test_from_newick_all_returns_every_tree():
    trees = from_newick_all(TWO_TREES_NEWICK)
    assert list(map(to_newick, trees)) == ["[one](a,b);", "[two](c,d);"]


def test_from_newick_raises_when_text_has_multiple_trees():
    with pytest.raises(TreecraftError, match=r"2 trees.*from_newick_all"):
        from_newick(TWO_TREES_NEWICK)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected a tree"),
        ("(a,b);\nsome words", "line 2, column 11: expected a tree"),
        ("((a,b),\n c;", r"line 2, column 3: .* 1 '\(' still open"),
        ("(a,b));", r"column 6: this '\)' has no matching '\('"),
        ("a,b;", "column 2: this ',' is outside"),
        ("(a,b)(c,d);", "column 6: a ',' or ';' is missing"),
        ("(a,b)\n(c,d)", "line 2, column 1: a ',' or ';' is missing"),
        ("(a,\r\n b:1x);", "line 2, column 4: the length '1x' is not"),
        ("(a:1e999,b);", "'1e999' is not a finite number"),
        ("(a:1_0,b);", "'1_0' is not a finite number"),
        ("(a:1 b:2);", "column 6: unexpected 'b'"),
        ("(a\nb);", "line 2, column 1: unexpected 'b'"),
        ("(a:1:2,b);", "column 5: unexpected ':'"),
        ("(a,'b);", "column 4: this quote is never closed"),
        ("(a[x,b);", "column 3: this comment is never closed"),
        ("#NEXUS\nbegin trees;", "NEXUS"),
        (b"(a,b);", "not a bytes"),
    ],
)
def test_from_newick_reports_location_and_cause_when_text_is_invalid(text, message):
    with pytest.raises(TreecraftError, match=message):
        from_newick(text)


@pytest.mark.parametrize("fragment", ["(", "[", "[[]", "'a'", " ", "a ", ":1", "1", "(a[", "( "])
def test_from_newick_raises_without_backtracking_when_fragment_is_repeated(fragment):
    with pytest.raises(TreecraftError, match="Bad Newick at line 1"):
        from_newick("(" + fragment * 30_000)
