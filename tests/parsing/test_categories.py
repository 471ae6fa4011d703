import random

from treecraft.parsing.categories import has_category_variants, normalize_category, normalize_cell


def test_has_category_variants_matches_definition_for_random_strings():
    rng = random.Random(0)
    for _ in range(5000):
        strings = {"".join(rng.choices("aaAA1 .|\té", k=rng.randrange(4))) for _ in range(3)}
        keys = {normalize_category(normalize_cell(text)) for text in strings}
        assert has_category_variants(strings) == (len(keys) < len(strings)), strings
