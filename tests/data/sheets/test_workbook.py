import io
from datetime import datetime

import openpyxl
import pytest

from oxy_nb.errors import QueryError


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_values_arrive_intact_below_a_title(folder, rows):
    def show_zeros(book):
        book["Sales"]["C5"].number_format = "00000"

    sales = [
        ["Sales report"],
        [],
        [None, "country", "zip", "day", "amount", "paid"],
        [None, "NA", "01234", datetime(2024, 2, 1), 1.234, True],
        [None, "DE", 567, datetime(2024, 3, 1), "12,50", False],
        [None, "Total", None, None, 13.734],
    ]
    answer = folder({"book.xlsx": workbook(show_zeros, Sales=sales)}).sql("from book")
    assert rows(answer) == [
        ["NA", "01234", "2024-02-01", 1.234, True],
        ["DE", "00567", "2024-03-01", 12.5, False],
    ]
    assert "totals row" in answer.warnings[0]


def test_each_visible_sheet_is_a_table(folder, write, rows):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    first, second = [["a", "n"], ["x", 1]], [["a", "n"], ["y", 2]]
    book = workbook(hide, About=[["Read me"]], Q1=first, Q2=second, Empty=[], Old=first)
    project = folder({"sales.xlsx": book, "~$sales.xlsx": b"lock"})
    assert project.sql("show tables").df.name.tolist() == ["sales_about", "sales_q1", "sales_q2"]
    for name in "sales_q2", "'sales.xlsx/Q2'", "read_xlsx('sales.xlsx', sheet = 'Q2')":
        assert rows(project.sql(f"from {name}")) == [["y", 2]]
    whole = project.sql("from sales")
    assert rows(whole) == [["x", 1]]
    assert "sales_q2" in whole.warnings[0]
    write({"data/sales.xlsx": workbook(Q1=first)})
    with pytest.raises(QueryError, match="does not exist"):
        project.sql("from sales_q2")


def test_a_sheet_has_settings_of_its_own(folder, rows):
    days = [["a", "day"], ["x", "2/1/2024"]]
    settings = "files: {'*.xlsx': {date_order: dmy}, b.xlsx/US: {date_order: mdy}}"
    project = folder({"b.xlsx": workbook(EU=days, US=days)}, settings)
    answer = project.sql("select b_eu.day, b_us.day from b_eu, b_us")
    assert rows(answer) == [["2024-01-02", "2024-02-01"]]


def test_formulas_without_results_are_pointed_out(folder):
    project = folder({"b.xlsx": workbook(S=[["a", "n"], ["x", 1], ["y", "=1+1"]])})
    assert "without their results" in project.sql("select sum(n) from b").warnings[0]


def test_a_merged_label_belongs_to_each_row_and_a_merged_number_counts_once(folder, rows):
    def merge(book):
        for span in "A1:C1", "A3:A4", "A5:A6", "C3:C4":
            book["S"].merge_cells(span)

    sales = [["Sales"], ["region", "n", "fee"], ["N", 1, 9], [None, 2], ["S", 3, 1], [None, 4, 1]]
    project = folder({"book.xlsx": workbook(merge, S=sales)})
    answer = project.sql("select region, sum(n), sum(fee) from book group by 1 order by 1")
    assert rows(answer) == [["N", 3, 9], ["S", 7, 2]]
    assert "C3:C4" in answer.warnings[0]


def test_a_header_that_is_merged_over_two_rows_adds_no_data(folder, rows):
    def merge(book):
        for span in "A1:A2", "B1:C1":
            book["S"].merge_cells(span)

    sales = [["region", "sales"], [None, "H1", "H2"], ["N", 1, 2], ["S", 3, 4]]
    answer = folder({"book.xlsx": workbook(merge, S=sales)}).sql("select region, H2 from book")
    assert rows(answer) == [["N", 2], ["S", 4]]
