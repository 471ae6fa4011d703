import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from treecraft import TreecraftError, TreecraftWarning

pytestmark = pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("cell", ["é", "Zürich", "año", "Ærø", "crème brûlée", "‘€’", "°C", "ÀÉÎ"])
def test_read_table_detects_unicode_and_western_encodings(read_content, encoding, cell):
    table = read_content(f"{cell},n\n{cell},1\n".encode(encoding))
    assert (table.column_names, table.cells(cell)) == ((cell, "n"), [cell])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(categories=["Lu", "Ll", "So", "Sc"]), min_size=1))
def test_read_table_reads_any_valid_utf8_as_utf8(read_content, cell):
    text = f"a,b\n{cell},1\n"
    assert read_content(text).cells("a") == read_content(text, encoding="utf-8").cells("a")


def test_read_table_decodes_single_accent_at_end_of_large_file(read_content):
    assert (
        read_content(("a,b\n" + "x,1\n" * 60_000 + "é,2\n").encode("cp1252")).cells("a")[-1] == "é"
    )


def test_read_table_uses_given_encoding(read_content):
    data = "a,b\nМосква,1\n".encode("cp1251")
    assert read_content(data, encoding="cp1251").cells("a") == ["Москва"]
    with pytest.raises(TreecraftError, match="line 2: this is not utf-8"):
        read_content(data, encoding="utf-8")


def test_read_table_decodes_western_text_with_many_accents(read_content):
    cells = ["€€€", "€€€€", "« Été »", "Þórður", "päällikkö", "MAÇÃ", "½", "m³/h", "äöüß", "¿Qué?"]
    assert read_content("\n".join(["a", *cells]).encode("cp1252")).cells("a") == cells


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "товар,отзыв\nстол,доставка не понравилась\nполка,просто и хорошо стоит на стене\n",
            "cp1251",
        ),
        ("προϊόν,σχόλιο\nτραπέζι,η ποιότητα είναι καλή και το προτείνω\n", "cp1253"),
        ("a,b\nМосква,1\nТула,2\n", "cp1251"),
        ("a,b\nΑθήνα,1\nΠάτρα,2\n", "cp1253"),
        ("名前,果物\nさくら,りんご\nたろう,みかん\n", "cp932"),
        ("城市,国家\n北京,中国\n上海,中国\n", "gb18030"),
        ("도시,나라\n서울,대한민국\n부산,대한민국\n", "cp949"),
    ],
)
def test_read_table_detects_non_latin_encoding(read_content, text, encoding):
    with pytest.warns(TreecraftWarning, match=f"decoded as {encoding}"):
        table = read_content(text.encode(encoding))
    rows = [table.column_names, *zip(*map(table.cells, table.column_names), strict=True)]
    assert list(map(",".join, rows)) == text.splitlines()


@pytest.mark.parametrize("cell", ["10 à 20", "Mises à jour", "í dag", "ikke å", "20 °C", "€€€"])
def test_read_table_decodes_western_text_that_resembles_other_script(read_content, cell):
    assert read_content(("a\n" + f"{cell}\n" * 100).encode("cp1252")).cells("a") == [cell] * 100


def test_read_table_raises_when_non_latin_text_is_too_short_to_detect(read_content):
    with pytest.raises(TreecraftError, match=r"too little text.*--encoding"):
        read_content("a,b\nЖКХ,1\nЦФО,2\n".encode("cp1251"))


@pytest.mark.parametrize(
    ("text", "encoding"), [("a\nZürich\n", "cp1252"), ("a,b\nBiałystok,1\nElbląg,2\n", "cp1250")]
)
def test_read_table_warns_when_it_assumes_the_western_encoding(read_content, text, encoding):
    with pytest.warns(TreecraftWarning, match=r"decoded as cp1252.*--encoding"):
        read_content(text.encode(encoding))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_read_table_does_not_warn_for_unicode(read_content, encoding):
    assert read_content("a\nZürich\n".encode(encoding)).cells("a") == ["Zürich"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_read_table_raises_for_utf8_with_invalid_byte(read_content, line_end):
    data = "a,b\nZürich,1\nGenève,2\n".encode() + "Bâle,3\n".encode("cp1252")
    data = data.replace(b"\n", line_end)
    with pytest.raises(TreecraftError, match=r"line 4: this is not utf-8"):
        read_content(data, encoding="utf-8")
    with pytest.raises(TreecraftError, match=r"line 4: the file is mostly UTF-8.*--encoding"):
        read_content(data)


@pytest.mark.parametrize(
    ("cities", "encoding"),
    [
        (
            "İstanbul İzmir Şanlıurfa Diyarbakır Eskişehir Kahramanmaraş Muğla Aydın Balıkesir "
            "Tekirdağ Elazığ Ağrı Çanakkale Kırşehir Uşak Iğdır Niğde Ankara Bursa Adana",
            "cp1254",
        ),
        (
            "Plzeň Třebíč Děčín Přerov Kroměříž Břeclav Litoměřice Havířov Příbram Prostějov "
            "Vyškov Šumperk Žďár Jičín Mělník Třinec Praha Brno Ostrava Olomouc",
            "cp1250",
        ),
        (
            "Klaipėda Šiauliai Panevėžys Marijampolė Mažeikiai Kėdainiai Telšiai Tauragė Ukmergė "
            "Plungė Šilutė Radviliškis Rokiškis Biržai Gargždai Elektrėnai Vilnius Kaunas Alytus",
            "cp1257",
        ),
        (
            "Rīga Liepāja Jūrmala Rēzekne Jēkabpils Cēsis Kuldīga Ķekava Līvāni Krāslava Alūksne "
            "Limbaži Preiļi Mārupe Lielvārde Daugavpils Jelgava Ventspils Ogre Valmiera",
            "cp1257",
        ),
        ("Logroño Coruña Cáceres León Ávila Málaga Peñíscola Cádiz Muñoz Ibáñez", "cp1252"),
        ("Þórshöfn Ísafjörður Siglufjörður Garðabær Hveragerði Sauðárkrókur Reykjavík", "cp1252"),
        ("Tromsø Bodø Ålesund Tønsberg Gjøvik Førde Røros Værøy Hønefoss", "cp1252"),
        ("Agnès Hélène Irène Michèle " + "£5 5m³ ¾ " * 50, "cp1252"),
    ],
)
def test_read_table_detects_latin_code_page(read_content, cities, encoding):
    text = "city,n\n" + "".join(f"{city},{len(city)}\n" for city in cities.split())
    with pytest.warns(TreecraftWarning, match=f"decoded as {encoding}"):
        assert read_content(text.encode(encoding)).cells("city") == cities.split()


@pytest.mark.parametrize("cell", ["<meta charset=windows-1251>", "# coding: cp1251"])
def test_read_table_ignores_encoding_declared_in_cell(read_content, cell):
    data = f"#a,b\n{cell},Zürich\n".encode("cp1252")
    assert read_content(data).cells("b") == ["Zürich"]
