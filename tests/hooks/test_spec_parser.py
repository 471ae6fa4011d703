import pytest

from treecraft import TreecraftError
from treecraft.hooks.spec_parser import FactorySpec, parse_factory_spec


@pytest.mark.parametrize(
    ("text", "positional", "keywords"),
    [
        ("rule", (), {}),
        (" rule() ", (), {}),
        ("rule=3", (3,), {}),
        ("rule = -1.5e-3", (-0.0015,), {}),
        ("rule(3)", (3,), {}),
        ("rule=1,2", (1, 2), {}),
        ("rule=0.01,strict=true", (0.01,), {"strict": True}),
        ("rule( 0.01 , strict = False )", (0.01,), {"strict": False}),
        ("rule:strict=none", (), {"strict": None}),
        ("rule,way=left", (), {"way": "left"}),
        ("rule=way='3'", (), {"way": "3"}),
        ("rule=1+1", ("1+1",), {}),
        ("rule=exit()", ("exit()",), {}),
    ],
)
def test_parse_factory_spec_accepts_each_option_syntax(text, positional, keywords):
    assert repr(parse_factory_spec(text)) == repr(FactorySpec("rule", positional, keywords))


@pytest.mark.parametrize("text", ["", "=3", "rule=", "rule 3", "rule=1,,2", "rule(3", "rule:a="])
def test_parse_factory_spec_shows_examples_for_invalid_syntax(text):
    with pytest.raises(TreecraftError, match=r"Cannot parse .* 'max_depth=3'"):
        parse_factory_spec(text)


def test_parse_factory_spec_raises_for_a_duplicate_option():
    with pytest.raises(TreecraftError, match="'a' twice"):
        parse_factory_spec("rule:a=1,a=2")
