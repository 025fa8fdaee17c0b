import csv
import io
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.files.project_files import ProjectFiles
from tui_transform.engine.seeds.reading import read_seed_file
from tui_transform.engine.seeds.table import Kind


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    path = root / "seeds/stock.csv"
    path.parent.mkdir()

    def read(content, delimiter=None, amounts=False, **column_types):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_seed_file(
            ProjectFiles(root), "seeds/stock.csv", delimiter, column_types, amounts=amounts
        )
        return replace(table, columns=[replace(one, values=list(one.values)) for one in table.columns])

    return read


EXPORTED_DOUBLES = [f"{number / 10:.17g}" for number in range(1, 100)]


def one_column(values, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "v"), *enumerate(values)])
    return text.getvalue()


@pytest.mark.parametrize(
    ("values", "kind", "loaded"),
    [
        (["1", "-2", "+3", "0"], Kind.INTEGER, None),
        ([" 1", "2 ", " ", "Null", "NULL"], Kind.INTEGER, ["1", "2", None, None, None]),
        (["1.0", "2.", "1e3"], Kind.INTEGER, ["1", "2", "1000"]),
        (["", "null"], Kind.INTEGER, [None, None]),
        (["2147483647", "-2147483648"], Kind.INTEGER, None),
        (["2147483648"], Kind.BIGINT, None),
        (["9223372036854775808"], Kind.DECIMAL, None),
        (["1" * 39], Kind.TEXT, None),
        (["0.5", "1e-400"], Kind.TEXT, None),
        ([".5", "1e-3", "0.30000000000000004", "NaN"], Kind.DOUBLE, None),
        (["12345678901234567.89", "0.10"], Kind.DECIMAL, None),
        (["9007199254740993", "0.5"], Kind.DECIMAL, None),
        (["1,234.5", "2"], Kind.DOUBLE, ["1234.5", "2"]),
        (["1,234,567"], Kind.INTEGER, ["1234567"]),
        (["1\u00a0200", "3"], Kind.INTEGER, ["1200", "3"]),
        (["555 123 456"], Kind.TEXT, None),
        (["00501", "12134"], Kind.TEXT, None),
        (["038.9", "250.0"], Kind.TEXT, None),
        (["-0300", "+0100"], Kind.TEXT, None),
        (["-073.84", "+40.7"], Kind.DOUBLE, None),
        (["1,250", "12", "38,148"], Kind.INTEGER, ["1250", "12", "38148"]),
        (EXPORTED_DOUBLES, Kind.DOUBLE, None),
        (["0.10000000000000001"], Kind.DECIMAL, None),
        ([*EXPORTED_DOUBLES, "1.00000000000000001"], Kind.DECIMAL, None),
        (["$5", "$6"], Kind.TEXT, None),
        (["+4915112345678"], Kind.TEXT, None),
        (["2024_01"], Kind.TEXT, None),
        (["$5", "5%"], Kind.TEXT, None),
        (["10.100.200.100"], Kind.TEXT, None),
        (["Nan", "Inf"], Kind.TEXT, None),
        (["9007199254740993", "NaN"], Kind.TEXT, None),
        (["true", "FALSE ", ""], Kind.BOOLEAN, ["true", "FALSE", None]),
        (["yes", "no"], Kind.TEXT, None),
        (["2024-01-02", "2024-1-3"], Kind.DATE, ["2024-01-02", "2024-01-03"]),
        (["2024-02-30"], Kind.TEXT, None),
        (["01/02/2024"], Kind.TEXT, None),
        (["2024-01-02 03:04:05"], Kind.TIMESTAMP, None),
        (["2024-01-02T03:04", "2024-01-02T03:04:05.5Z"], Kind.TIMESTAMP, None),
        (["2024-01-02T03:04:05+02:00"], Kind.TIMESTAMP_TZ, None),
        (["2024-01-02T03:04:05.123456789"], Kind.TEXT, None),
        (["2024-01-02", "2024-01-02 03:04:05"], Kind.TEXT, None),
        (["Null", "null", "NULL", " Ng "], Kind.TEXT, ["Null", None, None, " Ng "]),
        (["Null"], Kind.TEXT, None),
    ],
)
def test_types_keep_every_value(read, values, kind, loaded):
    column = read(one_column(values)).columns[1]
    assert (column.kind, column.values) == (kind, loaded or values)


@pytest.mark.parametrize(
    ("values", "kind", "loaded"),
    [
        (
            ["$1,570,000.00", "$1,200", "-$3", "$-4", "0"],
            Kind.INTEGER,
            ["1570000.00", "1200", "-3", "-4", "0"],
        ),
        (["10.5%", "7 %", ""], Kind.DOUBLE, ["10.5", "7", None]),
        (["5 €", "€6"], Kind.INTEGER, ["5", "6"]),
        (["$5", "£5"], Kind.TEXT, None),
        (["5%", "0.05"], Kind.TEXT, None),
        (["1,250 €"], Kind.TEXT, None),
        (["$1,50"], Kind.TEXT, None),
        (["$007"], Kind.TEXT, None),
        (["$", "$$"], Kind.TEXT, None),
    ],
)
def test_amounts_are_numbers_if_they_share_one_unit(read, values, kind, loaded):
    column = read(one_column(values), amounts=True).columns[1]
    assert (column.kind, column.values) == (kind, loaded or values)


CLEAN = "sku,qty,price\nA,1,2.5\nB b,1200,1234.75\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
        "sku;qty;price\nA;1;2,5\nB b;1200;1.234,75\n",
        "sku\tqty\tprice\nA\t1\t2,5\nB b\t1200\t1\u00a0234,75\n",
        'sku,qty,price\nA,1,2.5\nB b,"1,200","1,234.75"\n',
        'sku, "qty", "price"\n"A" ,1, 2.5\n "B b",1200,1234.75\n',
        "Stock report\n" + CLEAN,
        "Stock report;;\n;;\n" + CLEAN.replace(",", ";"),
        "Stock, first quarter\nExported 2024-04-01\n\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Stock report\nsku;qty;price\nA;1;2,5\nB b;1200;1234,75\n",
    ],
)
def test_files_as_spreadsheets_save_them_read_like_the_clean_one(read, content):
    assert read(content).columns == read(CLEAN).columns


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("sku,qty\nA,1\nB,2\nC,3,extra\n", 4, "3 values"),
        ('sku,note\nA,"two\nlines"\nB,x,y\n', 4, "3 values"),
        ("sku,qty,price\nA,1,2\nB;1;2,5\n", 3, "2 values"),
        ("Stock, today\nsku;qty;price\nA;1;2\n", 2, "1 value,"),
        ("Stock, by item, today\nsku,qty\nA,1\n", 1, "title or the header"),
        ("Stock\nsku,qty,price\nA,1,2\nB,2\n", 2, "3 values"),
        ("Stock\nsku;qty\nA;1\n", 1, "title above a table separated by semicolons"),
        ("stock report\nsku\tqty\nA\t1\n", 1, "title above a table separated by tabs"),
        ("# Towns\n# 2024\ntown;land\nBath;UK\n", 1, "Remove what is above line 3"),
        ("sku,qty\nA,1,x\nB,2,y\n", 2, "3 values"),
        ("name\nNg, Ada\nRoy, Bo\n", 2, "2 values"),
        ('sku,note\nA,"open\nB,x\n', 2, "quoted value"),
        ("sku;price, net\nA;1,5\n", 1, "commas or by semicolons"),
        ('sku,qty\nA,7\nB,"1,234"\n', 3, "could be 1234 or 1.234"),
        ('sku,qty\nA,"7,000"\nB,"1,230"\n', 2, "could be 7000 or 7.000"),
        ("sku;qty\nA;1.234\n", 2, "could be 1.234 or 1234"),
        ('sku,sizes\nA,"1,5"\n', 2, "could be 1.5 or the text '1,5'"),
        ("sku\nA\nCaf\xe9\n".encode("latin-1"), 3, "UTF-8"),
        ("\n", 1, "empty"),
    ],
)
def test_a_doubtful_file_is_refused_with_line_and_cause(read, content, line, cause):
    with pytest.raises(TransformError, match=cause) as raised:
        read(content)
    assert str(raised.value.location) == f"seeds/stock.csv:{line}"


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",size\ncup,none\npot,4\n", ["a", "size"]),
        (";size\ncup;none\npot;4\n", ["a", "size"]),
        ("Towns,,\ntown,county,country\nBath,Avon,UK\n", ["Towns", "b", "c"]),
        ("Stock,\n,\nsku,qty\nA,1\n", ["Stock", "b"]),
        ("Item,,Stock\nsku,name,qty\nA,Tea,1\n", ["Item", "b", "Stock"]),
        (",\nsku,qty\nA,1\n", ["a", "b"]),
        ("Town pair\nBath;York\nOslo;Bergen\n", ["Town pair"]),
        ("tags\nred;blue\n1;2\n", ["tags"]),
    ],
)
def test_the_first_line_of_a_valid_table_is_its_header_even_if_it_looks_like_a_title(read, content, names):
    table = read(content)
    assert (table.column_names, len(table)) == (names, content.count("\n") - 1)
    assert table.warnings == [
        "seeds/stock.csv:1: this line is taken as the header. If it is a title, remove it."
    ]


@pytest.mark.parametrize("mark", ",;\t|")
def test_short_rows_are_padded_with_one_warning(read, mark):
    table = read('sku,qty,note\nA,1,"two\nlines"\n\nB,2\nC,3,x\nD\n'.replace(",", mark))
    assert list(table.rows())[1:] == [("B", "2", None), ("C", "3", "x"), ("D", None, None)]
    [warning] = table.warnings
    assert warning.startswith("seeds/stock.csv:5:") and "2 short rows" in warning
    assert [table.line_of(row) for row in range(4)] == [2, 5, 6, 7]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("yes|no\nyes\nno\n", ["yes|no"]),
        ("name, in, full;qty\nA;1\nB;2\nC\n", ["name, in, full", "qty"]),
        ("sku,qty,note\nA,1\nB,2\n", ["sku", "qty", "note"]),
        ("sku,note\nA\nB\n", ["sku", "note"]),
    ],
)
def test_padding_does_not_make_a_wrong_delimiter_fit(read, content, names):
    assert read(content).column_names == names


@settings(max_examples=300)
@given(st.lists(st.tuples(*[st.sampled_from(["", "x", "y", "7", "a;b"])] * 3), min_size=1, max_size=6))
def test_a_valid_table_loses_no_row(read, rows):
    assert len(read("\n".join(map(",".join, rows)), ",")) == len(rows) - 1


def test_a_declared_type_settles_how_numbers_are_written(read):
    assert read(one_column(["1,234"]), v="bigint").columns[1].values == ["1234"]
    assert read(one_column(["1,125"], ";"), v="double").columns[1].values == ["1.125"]
    assert read(one_column(["1.125"], ";"), v="numeric(9, 0)").columns[1].values == ["1125"]
    assert read(one_column(["1,5"]), v="decimal(4, 1)").columns[1].values == ["1.5"]
    assert read(one_column(["1,5", "Null"]), v="varchar(9)").columns[1].values == ["1,5", "Null"]


@pytest.mark.parametrize("declared", ["timestamp(3)", "timestamp_ntz(9)", "datetime (6)"])
def test_a_precision_does_not_make_a_type_a_whole_number(read, declared):
    assert read(one_column(["13/02/2024"]), v=declared).columns[1].values == ["2024-02-13"]
    with pytest.raises(TransformError, match="ambiguous"):
        read(one_column(["01/02/03"]), v=declared)


def test_a_float_with_a_precision_keeps_its_decimals(read):
    assert read(one_column(["1,125"], ";"), v="float(53)").columns[1].values == ["1.125"]


def test_day_and_month_are_never_guessed(read):
    assert read(one_column(["01/02/2024", "13/02/2024"]), v="date").columns[1].values[0] == "2024-02-01"
    assert read(one_column(["1/2/2024", "2/13/2024"]), v="date").columns[1].values[0] == "2024-01-02"
    with pytest.raises(TransformError, match="could be 2024-02-01 or 2024-01-02"):
        read(one_column(["03/03/2024", "01/02/2024"]), v="date")


def test_a_configured_delimiter_is_obeyed(read):
    assert read("a;b\n1;2\n", ",").column_names == ["a;b"]
    assert list(read("a;b\n1.234;2\n", ";").rows()) == [("1.234", "2")]
    with pytest.raises(TransformError, match="one character"):
        read("a\n", "")


def test_no_row_is_dropped(read):
    assert list(read("a,b\n,\n1,x\n1,x\n,\n").rows()) == [(None, None), ("1", "x"), ("1", "x"), (None, None)]
    assert list(read("a\n1\n\n3\n\n").rows()) == [("1",), (None,), ("3",)]


def test_headers_are_kept_and_made_distinct(read):
    assert read("2023,2024\n1,2\n").column_names == ["2023", "2024"]
    assert read(",a,id,id\n1,2,3,4\n").column_names == ["a", "a_2", "id", "id_2"]
    assert read("code,code\nA,Apple\nB,Bean\n").column_names == ["code", "code_2"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(alphabet='ab,;\t" \n', min_size=1).map("x{}".format), min_size=1, max_size=5))
def test_any_text_survives(read, values):
    assert read(one_column(values)).columns[1].values == values


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.decimals(allow_nan=False, allow_infinity=False), min_size=1, max_size=4))
def test_a_double_is_chosen_only_if_it_keeps_the_numbers(read, numbers):
    column = read(one_column(numbers)).columns[1]
    stored = [repr(float(value)) if column.kind is Kind.DOUBLE else value for value in column.values]
    assert list(map(Decimal, stored)) == numbers


@pytest.mark.parametrize("content", ["id, name\n1, Ann\n", "id ,name \n1,Ann\n", 'id; name\n1; "Ann"\n'])
def test_spaces_that_only_lay_the_file_out_are_dropped(read, content):
    assert [(column.name, column.values) for column in read(content).columns] == [
        ("id", ["1"]),
        ("name", ["Ann"]),
    ]


def test_a_file_with_no_line_ends_is_refused(read):
    with pytest.raises(TransformError, match="over 20,000 columns"):
        read("a," * 30_000)
