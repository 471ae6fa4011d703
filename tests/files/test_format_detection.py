"""A file for prediction is read with the format saved from the training file."""

from datetime import date

import pytest

from treecraft import TreecraftError, evaluate, grow, load, predict, save

pytestmark = pytest.mark.usefixtures("each_file_size")


@pytest.fixture
def train_feature(read_cells, tmp_path):
    """Return a function that gives the feature `x` of a model trained on `cells`, then reloaded."""

    def grow_and_reload(cells, delimiter=";", categorical=(), **options):
        table = read_cells(cells, delimiter, **options)
        save(tmp_path / "m", grow(table, "id", task="regression", categorical=categorical))
        return load(tmp_path / "m").features[0]

    return grow_and_reload


@pytest.mark.parametrize(
    ("cells", "marker", "new_text"),
    [
        (["1", "2"], "-999", "-999"),
        (["1.5", "2"], "-999", "-999.0"),
        (["1.5", "2"], "none", "none"),
        (["red", "blue"], "unknown", "unknown"),
        (["2024-01-02", "2024-01-03"], "1900-01-01", "1900-01-01"),
        (["2024-01-02 10:00:00"] * 2, "1970-01-01 00:00:00", "1970-01-01 00:00:00"),
    ],
)
def test_read_column_as_applies_saved_missing_markers(
    train_feature, read_cells, cells, marker, new_text
):
    column = read_cells([cells[0], new_text]).read_column_as(
        train_feature(cells, missing=[marker]), ()
    )
    assert column.get_missing_mask().tolist() == [False, True]


def test_column_matches_numeric_marker_by_value_when_categorical(read_cells):
    table = read_cells(["1", "-9.0"], missing=[-9])
    assert table.column("x", categorical=True).tolist() == [1, None]


@pytest.mark.parametrize(
    ("cells", "options", "new_text", "delimiter", "value"),
    [
        (["1,5", "2"], {}, "1,234", ";", 1.234),
        (["1.5", "2"], {}, "1.234", "\t", 1.234),
        (["1,200.5", "2"], {}, "1,234", ",", 1234),
        (["1.200,5", "2"], {}, "1.234", ",", 1234),
        (["1", "2"], {"decimal": ","}, "1.234", ",", 1234),
        (["1,5", "2"], {}, "1.234", ",", 1.234),
        (["1.200,5", "2"], {}, "1.25", ",", 1.25),
        (["13/01/2024", "01/02/2024"], {}, "03/04/2024", ",", date(2024, 4, 3)),
        (["02/01/2024", "01/02/2024"], {"dates": "mdy"}, "03/04/2024", ",", date(2024, 3, 4)),
        (["13/01/2024", "01/02/2024"], {}, "03/14/2024", ",", date(2024, 3, 14)),
    ],
)
def test_read_column_as_uses_saved_convention_only_when_ambiguous(
    train_feature, read_cells, cells, options, new_text, delimiter, value
):
    feature = train_feature(cells, **options)
    assert read_cells([new_text], delimiter).read_column_as(feature, ()).tolist() == [value]


@pytest.mark.parametrize(
    ("cells", "new_text"), [(["1.5", "2"], "1,234"), (["2024-01-13", "2024-02-01"], "03/04/2024")]
)
def test_read_column_as_raises_when_saved_format_does_not_resolve_ambiguity(
    train_feature, read_cells, cells, new_text
):
    with pytest.raises(TreecraftError, match="does not determine it"):
        read_cells([new_text], ";").read_column_as(train_feature(cells), ())


def test_read_column_as_prefers_option_to_saved_format(train_feature, read_cells):
    feature = train_feature(["13/01/2024", "01/02/2024"])
    column = read_cells(["03/04/2024"], dates="mdy").read_column_as(feature, ())
    assert column.tolist() == [date(2024, 3, 4)]


@pytest.mark.parametrize("task", [None, "classification", "regression"])
def test_evaluate_applies_saved_markers_to_target(read_content, task):
    text = "x,y\n1,0\n2,1\n3,-999\n"
    model = grow(read_content(text, missing=[-999]), "y", task=task)
    assert evaluate(model, read_content(text)).rows == 2


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_predict_raises_when_assumed_encoding_cannot_represent_categories(read_content):
    text = "town,y\nОмск,a\nТула,b\n"
    model = grow(read_content(text), "y")
    with pytest.raises(TreecraftError, match=r"line 2, column 'town'.*--encoding"):
        predict(model, read_content("town\nОмск\n".encode("cp1251")))
    assert predict(model, read_content(text.encode("cp1251"), encoding="cp1251")).tolist() == [
        "a",
        "b",
    ]
    assert predict(model, read_content("town,y\nOslo,é\n".encode("cp1252"))).tolist() == ["a"]


@pytest.mark.parametrize(
    ("training_text", "new_text"), [("2 kg", "500 g"), ("$2.5", "€2.5"), ("5%", "$5.5")]
)
def test_read_column_as_raises_when_unit_differs_from_saved_unit(
    train_feature, read_cells, training_text, new_text
):
    feature = train_feature([training_text, training_text])
    assert (
        read_cells([training_text]).read_column_as(feature, ()).tolist()
        == read_cells([training_text]).column("x").tolist()
    )
    assert read_cells(["3"]).read_column_as(feature, ()).tolist() == [3]
    with pytest.raises(
        TreecraftError, match="line 2, column 'x': the model was trained on values in"
    ):
        read_cells([new_text]).read_column_as(feature, ())


def test_predict_raises_for_percentages_without_sign_unless_they_are_fractions(read_content):
    model = grow(read_content("x,y\n50%,a\n190%,b\n"), "y")
    assert predict(model, read_content("x\n0.6\n1.5\n")).tolist() == ["a", "b"]
    with pytest.raises(TreecraftError, match=r"'x' holds plain numbers.*Write the % sign"):
        predict(model, read_content("x\n60\n150\n"))


def test_predict_matches_booleans_only_to_true_and_false_categories(read_content):
    model = grow(read_content("x,y\nTRUE,a\nFALSE,b\n"), "y")
    assert predict(model, {"x": [False, True]}).tolist() == ["b", "a"]
    with pytest.raises(TreecraftError, match="should hold text"):
        predict(grow(read_content("x,y\nhot,a\ncold,b\n"), "y"), {"x": [True]})


def test_predict_raises_for_percentages_when_model_has_another_scale(read_content):
    new_text = "x\n5%\n20%\n"
    with pytest.raises(TreecraftError, match=r"'x' holds percentages.*with 12"):
        predict(grow(read_content("x,y\n10,a\n14,b\n"), "y"), read_content(new_text))
    assert predict(
        grow(read_content("x,y\n0.1,a\n2.4,b\n"), "y"), read_content(new_text)
    ).tolist() == ["a", "a"]


def test_predict_matches_t_and_f_to_true_and_false_categories(read_content):
    model = grow(read_content("x,y\nTrue,a\nFalse,b\n"), "y")
    assert predict(model, read_content("x\nf\nt\n")).tolist() == ["b", "a"]
