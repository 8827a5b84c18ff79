import gzip
import re
from decimal import Decimal

import pytest

from oxy_nb.data.sheets import delimited
from oxy_nb.errors import DataError, QueryError

CLEAN = [["Zoë", "01234", "2024-01-31", 1234.5], ["NA", "99501", "2024-02-01", -7.25]]
TEXT = "name,zip,day,amount\nZoë,01234,2024-01-31,1234.5\nNA,99501,2024-02-01,-7.25\n"
GERMAN = "name;zip;day;amount\nZoë;01234;31.01.2024;1.234,50 €\nNA;99501;01.02.2024;-7,25 €\n"
SAVED = {
    "clean": TEXT,
    "byte order mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows": GERMAN.encode("cp1252"),
    "unicode text": TEXT.replace(",", "\t").encode("utf-16"),
    "old mac": TEXT.replace("\n", "\r").replace("ë", "e\u0308").encode(),
    "declared separator": "sep=;\n" + GERMAN,
    "title": "Sales, Q1\n\n" + GERMAN,
    "padded title": "Sales,,,\n,,,\n" + TEXT + ",,,\n,,,\n",
    "blank rows": TEXT.replace("\n", "\n\n  \n"),
    "empty columns": "".join(f",{line},\n" for line in TEXT.splitlines()),
    "spaces": TEXT.replace(",", " , "),
    "two exports joined": TEXT.replace("\nNA", "\nname,zip,day,amount\nNA"),
    "american": 'name,zip,day,amount\nZoë,01234,1/31/2024,"$1,234.50"\nNA,99501,2/1/2024,($7.25)\n',
    "two-digit years": TEXT.replace("2024-01-31", "31-01-24").replace("2024-02-01", "01-02-24"),
    "month names": TEXT.replace("2024-01-31", "31-Jan-24").replace("2024-02-01", "1 February 2024"),
    "codes as formulas": TEXT.replace("01234", '="01234"').replace("99501", '="99501"'),
    "quotes after a space": TEXT.replace(",", ", ").replace("1234.5", '"1,234.5"'),
}


@pytest.fixture
def read(folder):
    def read(content, sql="from t", settings=""):
        content = content.encode() if isinstance(content, str) else content
        return folder({"t.csv": content}, f"files: {{t.csv: {{{settings}}}}}").sql(sql)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_clean_table_however_it_was_saved(read, rows, form):
    answer = read(SAVED[form])
    assert list(answer.df.columns) == ["name", "zip", "day", "amount"]
    assert (rows(answer), answer.warnings) == (CLEAN, [])


def test_a_compressed_file_is_read(folder, rows):
    assert rows(folder({"t.csv.gz": gzip.compress(TEXT.encode())}).sql("from t")) == CLEAN


def test_a_large_file_is_read_where_it_lies(read, rows, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_DECODED_BYTES", 10)
    for content in TEXT, "Sales\n\n" + TEXT:
        assert rows(read(content.replace("\n", "\r\n").encode("utf-8-sig"))) == CLEAN
    with pytest.raises(DataError, match="UTF-8"):
        read(TEXT.encode("cp1252"))


def test_wide_rows_and_long_values_are_read(read):
    names = ",".join(f"n{column}" for column in range(1100))
    assert read(f"{names}\n{'x,7,' * 549}x,8\n").df.n1099[0] == 8
    assert read(f"a,b\nx,{'y' * 300_000}\n").df.b[0] == "y" * 300_000


def test_a_type_that_changes_late_loses_nothing(read, rows):
    content = "n,zip,code\n" + "1,12345,7\n" * 50_000 + "0.5,01234,X7\n"
    answer = read(content, "select sum(n), min(zip), max(code) from t")
    assert rows(answer) == [[50_000.5, "01234", "X7"]]
    assert "`X7` in data row 50,001" in answer.warnings[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("n\n12,50\n3,5\n", [[12.5], [3.5]]),
        ("a;n;m\nx;12.000;1,5\n", [["x", 12000, 1.5]]),
        ("a;n\nx;12.000\ny;1.250.000\n", [["x", 12000], ["y", 1250000]]),
        ("a;n;m\nx;12.000;1.5\n", [["x", 12.0, 1.5]]),
        ("a,n\nx,12.000\ny,1.125\n", [["x", 12.0], ["y", 1.125]]),
        ("a;n\nx;1\u202f234,5\ny;5,5-\nz;−,5\n", [["x", 1234.5], ["y", -5.5], ["z", -0.5]]),
        ("a;n\nx;1'234.50\ny;1e-3\n", [["x", 1234.5], ["y", 0.001]]),
        ("a,n\nx,9007199254740993\ny,\n", [["x", 9007199254740993], ["y", None]]),
        ("a,n\nx,123456789012345678901\n", [["x", 123456789012345678901]]),
        ("a,n\nx,12345678901234567.89\n", [["x", Decimal("12345678901234567.89")]]),
        ("a,n\nx,0.30000000000000004\n", [["x", 0.1 + 0.2]]),
        ("a,n\nx,+4915112345678\ny,+3361234567\n", [["x", "+4915112345678"], ["y", "+3361234567"]]),
        ("a,n\nx,NULL\n-,5\n", [["x", None], ["-", 5]]),
        ("a,b\nTRUE,yes\nfalse,no\n", [[True, "yes"], [False, "no"]]),
        ("a,d\nx,1/31/2024 1:05 PM\n", [["x", "2024-01-31 13:05:00"]]),
        ("a,b\n2/1/2024,2/13/2024\n", [["2024-02-01", "2024-02-13"]]),
        ("a,d\nx,31-01-24\n", [["x", "2024-01-31"]]),
        ("a,d\nx,2024-01-31\ny,13/02/2024\n", [["x", "2024-01-31"], ["y", "2024-02-13"]]),
        (
            'a,b\n"x\ny","say ""hi"", ok"\n5" disk,#1\n',
            [["x\ny", 'say "hi", ok'], ['5" disk', "#1"]],
        ),
        ('a,b\nx,"say \\"hi\\", ok"\n', [["x", 'say "hi", ok']]),
        ('a\tb\nx\t"Big" day\n', [["x", '"Big" day']]),
        ("a,tags\nx,p;q;r\ny,s;t;u\n", [["x", "p;q;r"], ["y", "s;t;u"]]),
        ('"two\nlines",b\nx,1\n', [["x", 1]]),
        ("name,n\nAna,1\nBo,2\nCy,\n", [["Ana", 1], ["Bo", 2], ["Cy", None]]),
        ("a,n\n", []),
        ('a,n\nx," $1,200.00 "\ny, $-   \nz, $(5.00)\n', [["x", 1200], ["y", 0], ["z", -5]]),
        ("a;n\nx;1,50 €\ny; -   € \nz;-\n", [["x", 1.5], ["y", 0], ["z", None]]),
        ("sku,n\n12E4,1\n", [["12E4", 1]]),
        ("a,b,n\nx,y,1\nx,y,2\nAll,z,3\n", [["x", "y", 1], ["x", "y", 2], ["All", "z", 3]]),
        ("id,a,n\n1,x,5\n2,y,4\n3,Sum 41,7\n", [[1, "x", 5], [2, "y", 4], [3, "Sum 41", 7]]),
    ],
)
def test_values_are_read_by_the_files_own_evidence(read, rows, content, expected):
    answer = read(content)
    assert (rows(answer), answer.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("region,2023,2024\nnorth,5,6\nsouth,7,8\n", ["region", "2023", "2024"]),
        ("region,2023,2024\nnorth,1999,2050\nsouth,2010,1980\n", ["region", "2023", "2024"]),
        ("region,2024-01-01\nnorth,5\n", ["region", "2024-01-01"]),
        (",0,1\n0,5,6\n1,7,8\n", ["column0", "0", "1"]),
        (",amount\nnorth,5\nsouth,6\n", ["column0", "amount"]),
        ("a,A,a\n1,2,3\n", ["a", "A_1", "a_2"]),
        ("#,name\n1,x\n", ["#", "name"]),
        ("Exported:,2024-01-31\nBy:,Ana\n\nregion,amount\nnorth,5\n", ["region", "amount"]),
        ("Printed on: Monday,Page 1\nregion,amount\nnorth,5\n", ["region", "amount"]),
        ("north,5\nsouth,7\n", ["column0", "column1"]),
    ],
)
def test_the_real_header_is_found(read, content, columns):
    assert list(read(content).df.columns) == columns


@pytest.mark.parametrize(
    ("content", "total", "warning"),
    [
        ("a,n\nx,1\ny,2\nz,4,\n", 7, "1 row with another number of fields"),
        ("a,n\nx,1\ny,2\nz,w,4\n", 3, "1 row with more values.*`z,w"),
        ("a,n\nx,1\ny,2\nz,w,4,5,6,7,8\n", 3, "1 row with more values.*`z,w"),
        ("a,n,m\nx,1,1\ny,2\nz,4,1\n", 7, "1 row with another number of fields.*`y,2"),
        ("n,a\n#N/A,x\n2,y\n", 2, "`#N/A` in data row 1"),
        ("a,n\nx,1\ny,2\nSource: finance\n", 3, "footer.*Source: finance"),
        ("n,a\n1,x\n2,y\n\nPrinted by Ana\n", 3, "footer.*Printed by Ana"),
        ("a,n\nx,1\ny,2\nTotal,3\n", 3, "totals row"),
        ("id,a,n\n1,x,1\n2,y,2\nSumme,,3\nStand: heute,,\n", 3, "footer"),
        ("a,n\nx,1\ny,2\n,3\n", 3, "totals row"),
        ("a,n\nx,1\ny,2\nAll regions,3\n", 3, "totals row"),
        ("a,n\nShell,1\nBP,2\nTotal,5\n", 8, "may hold totals, such as `Total`"),
        ("a,n\nx,1\nx total,1\ny,2\n", 4, "may hold totals, such as `x total`"),
        ('a,n\nx,"1,234"\ny,5\n', 1239, "taken to mark thousands"),
        ("a;n\nx;12.000\ny;850\n", 12850, "taken to mark thousands"),
        ("a,b,n\nx,k,1\ny,k,2\nAll,All,3\n", 3, "totals row"),
        ("a,n\nx,1\nTotal North,1\ny,4\nTotal South,4\n", 10, "2 rows may hold totals"),
        ("a,n\nWorld,7\nx,1\ny,2\nz,4\n", 14, "may hold totals, such as `World`"),
        ("a,n\nx,12.5%\ny,50%\n", 0.625, "fractions"),
    ],
)
def test_no_row_vanishes_or_doubles_unreported(read, content, total, warning):
    answer = read(content, "select sum(n) as s from t")
    assert answer.df.s[0] == total
    assert any(re.search(warning, text) for text in answer.warnings), answer.warnings


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        ("a,v\nx,2/1/2024\n", "date_order: mdy", "2024-02-01"),
        ("a,v\nx,2/1/2024\n", "date_order: dmy", "2024-01-02"),
        ("a,v\nx,24-01-15\ny,24-02-20\n", "date_order: ymd", "2024-01-15"),
        ("a;v\nx;12.000\n", 'decimal: ","', 12000),
        ("a\tv\nx\t1,234\n", 'decimal: ","', 1.234),
        ("a,v\nx,12.000\ny,850\n", 'decimal: ","', 12000),
    ],
)
def test_an_ambiguous_column_names_the_setting_that_resolves_it(
    read, rows, content, setting, value
):
    with pytest.raises(DataError, match=f"^t.csv: .*`v` is ambiguous.*{setting}"):
        read(content)
    assert rows(read(content, "select a from t limit 1")) == [["x"]]
    assert rows(read(content, "select v from t", setting))[0] == [value]


def test_settings_overrule_what_would_be_found(read, rows):
    content = "a b\n1 2\n3 4\nTotal 6\n"
    settings = "delimiter: ' ', header_row: 2, footer_rows: 0, text: ['2']"
    assert rows(read(content, settings=settings)) == [["3", "4"], ["Total", "6"]]
    settings = "delimiter: ' ', header_row: 0, footer_rows: 3"
    assert rows(read(content, settings=settings)) == [["a", "b"]]


@pytest.mark.parametrize(
    ("odd", "cause"), [("about 5", "`about 5` in data row 3"), ("€5", "`€5` in data row 3")]
)
def test_a_sum_that_fails_names_the_cell(read, odd, cause):
    with pytest.raises(QueryError, match=cause):
        read(f"a,n\nx,$1\ny,$2\nz,{odd}\n", "select sum(n) from t")


def test_a_row_of_units_is_left_out_and_a_row_of_words_is_not(read, rows):
    assert rows(read("a,n,m\n,EUR,kg\nx,1,2\ny,3,4\n")) == [["x", 1, 2], ["y", 3, 4]]
    assert len(read("a,n,m\nAna,absent,absent\nx,1,2\ny,3,4\n").df) == 3


def test_a_warning_is_only_about_what_the_query_uses(read):
    assert read("a,n\nx,#REF!\ny,2\n", "select count(*), min(a) from t").warnings == []


@pytest.mark.parametrize("later_rows", [2, 500])
def test_an_open_quote_swallows_no_rows(read, later_rows):
    content = "a,n\n" + "x,1\n" * later_rows + '"y,2\n' + "z,3\n" * later_rows
    with pytest.raises(DataError, match=f"t.csv:{later_rows + 2}: .*quote"):
        read(content)


def test_a_short_year_that_lands_far_ahead_is_pointed_out(read):
    (warning,) = read("born,n\n15/02/85,1\n31/01/68,2\n").warnings
    assert "`31/01/68` in data row 2, which is read as a date in the future" in warning
