"""A file as people save it gives the same table as the clean one, or a message that names the cause."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import payments

from ltlearn import UserError
from ltlearn.tabular.datasets import user_table

FRAME = payments(120)


def text(frame=FRAME, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def read(content, target="fraud", **options):
    Path("table").write_bytes(content.encode() if isinstance(content, str) else content)
    return user_table("table", target, **options)


def saved(write):
    write(path := Path("saved.xlsx"))
    return path.read_bytes()


def column(table, name):
    start = sum(each.width for each in table.columns[: [each.name for each in table.columns].index(name)])
    return table.values[:, start]


def with_cells(name, cells):
    return text(FRAME.assign(**{name: np.resize(np.array(cells, object), len(FRAME))}))


def test_each_column_gets_its_kind():
    table = read(text())
    kinds = {each.name: each.kind for each in table.columns}
    assert kinds == {"age": "number", "amount": "number", "day": "date", "new_card": "category", "shop": "category"}
    assert table.id_columns == ["payment_id"] and table.classes == ["No", "Yes"]
    assert np.array_equal(column(table, "amount"), FRAME.amount.astype("f4"))
    assert np.array_equal(column(table, "age"), FRAME.age.astype("f4"), equal_nan=True)
    assert column(table, "day")[0] == 19735 and np.array_equal(table.labels, FRAME.fraud == "Yes")


DAYS = pd.to_datetime(FRAME.day)
FORMS = {
    "tabs": lambda: text(sep="\t"),
    "gzip": lambda: gzip.compress(text().encode()),
    "parquet": lambda: FRAME.assign(day=DAYS).to_parquet(),
    "xlsx": lambda: saved(lambda path: FRAME.assign(day=DAYS).to_excel(path, index=False, startrow=2, startcol=1)),
    "semicolons and decimal commas": lambda: text(sep=";", decimal=","),
    "quoted decimal commas": lambda: text(decimal=","),
    "byte-order mark": lambda: text().encode("utf-8-sig"),
    "windows": lambda: text().replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda: text(sep="\t").encode("utf-16"),
    "old mac": lambda: text().replace("\n", "\r"),
    "title": lambda: "Payments, first quarter\nExported on 2024-04-01\n\n" + text(),
    "separator hint": lambda: "sep=;\n" + text(sep=";"),
    "empty rows": lambda: text().replace("\nP00007", "\n\n,,,,,,\nP00007") + "\n\n",
    "two exports joined": lambda: text(FRAME[:50]).encode("utf-8-sig") + text(FRAME[50:]).encode("utf-8-sig"),
    "spaces": lambda: text().replace(",", " , "),
    "trailing separators": lambda: text().replace("\n", ",\n"),
    "column order": lambda: text(FRAME[FRAME.columns[::-1]]),
    "an index": lambda: FRAME.to_csv(),
    "label spellings": lambda: text().replace("Yes\n", "yes \n", 3).replace("No\n", "NO\n", 9),
    "missing markers": lambda: text(na_rep="#N/A"),
    "money": lambda: text(FRAME.assign(amount=FRAME.amount.map("${:,.2f}".format))),
    "german dates": lambda: text(FRAME.assign(day=DAYS.dt.strftime("%d.%m.%Y"))),
    "american dates": lambda: text(FRAME.assign(day=DAYS.dt.strftime("%m/%d/%y"))),
    "named months": lambda: text(FRAME.assign(day=DAYS.dt.strftime("%d %b %Y"))),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_equals_the_clean_file(form):
    table, clean = read(FORMS[form]()), read(text())
    assert table.digest() == clean.digest() and np.array_equal(table.values, clean.values, equal_nan=True)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=3, max_size=9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_are_read_in_any_notation(cents, marks):
    cells = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    expected = np.resize(np.array(cents) / 100, len(FRAME)).astype("f4")
    assert np.array_equal(column(read(with_cells("amount", cells)), "amount"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "", "is empty"),
        (lambda: text(FRAME[:0]), "no rows below its header"),
        (lambda: text().replace("fraud", "frauds", 1), "no column 'fraud'.*Did you mean 'frauds'"),
        (lambda: text().replace("age", "amount", 1), "2 columns named 'amount'"),
        (lambda: text().replace("P00009,", "P00009,x,"), "P00009.*has 8 fields"),
        (lambda: text().replace(",No\n", ',"No\n', 1), "never closed"),
        (lambda: with_cells("amount", [1.5, 2.5, 3.5, "twelve"]), "'amount', data row 4: 'twelve' is not a number"),
        (lambda: with_cells("amount", [f"{each} kg" for each in range(40)]), "'0 kg' is not a number"),
        (lambda: with_cells("amount", ["1,234", "2,500"]), "decimal or a thousands mark .*dataset.decimal"),
        (lambda: with_cells("day", ["01/02/2024", "03/04/2024"]), "day or with the month .*dataset.day_first"),
        (lambda: with_cells("day", ["2024-01-01", "2024-02-31"]), "'2024-02-31' is not a valid date"),
        (lambda: text(FRAME[["payment_id", "fraud"]]), "no column to learn from"),
        (lambda: gzip.compress(text().encode())[:-40], "cannot be read as a table"),
        (lambda: FRAME.to_parquet()[:-40], "cannot be read as a table"),
        (lambda: b"PK\x03\x04 and no more", "not a readable workbook"),
    ],
)
def test_what_cannot_be_read_names_its_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(content())


@pytest.mark.parametrize("form", ["192.168.100.1{:02}", "10.0.{}.1", "2.{}.1"])
def test_addresses_and_versions_are_categories(form):
    table = read(with_cells("shop", [form.format(number) for number in range(30)]))
    assert len(table.levels["shop"]) == 30


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("São Paulo", "cp1252"),
        ("grün", "cp1252"),
        ("Faë Dâdö-Biçbébî", "utf-8"),
        ("👩‍💻 ✅", "utf-8"),
        ("a", "utf-16-le"),
        ("платёж отклонён", "cp1251"),
    ],
)
def test_one_cell_tells_the_encoding(word, encoding):
    assert word in read(f"x,fraud\n1,no\n2,{word}\n".encode(encoding)).classes


def test_an_option_settles_what_is_ambiguous():
    for decimal, expected in (("point", 1234), ("comma", 1.234)):
        assert column(read(with_cells("amount", ["1,234"]), decimal=decimal), "amount")[0] == np.float32(expected)
    first, second = (column(read(with_cells("day", ["01/02/2024"]), day_first=each), "day") for each in (True, False))
    assert first[0] - second[0] == 30


def test_infinities_count_as_missing_and_rows_without_a_label_are_left_out(caplog):
    table = read(with_cells("amount", [1.5, "inf", "-Infinity", 1e300]).replace(",No\n", ",\n", 1))
    assert len(table) == 119 and np.isnan(column(table, "amount")).sum() in (89, 90)
    assert "infinite" in caplog.text and "1 rows have no value in 'fraud'" in caplog.text


def test_a_column_that_fills_late_is_still_a_number():
    size = 70_000
    frame = pd.DataFrame({"x": np.arange(size) % 7, "late": np.where(np.arange(size) < 68_000, np.nan, 2.5)})
    table = read(text(frame.assign(fraud=np.arange(size) % 2)))
    assert np.array_equal(column(table, "late"), frame.late, equal_nan=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: ",".join(["fraud", *map(str, range(10_000))]) + "\n", "limit is 10,000"),
        (lambda: "x,fraud\n" + "".join(f"1,{row}\n" for row in range(2000)), "more than 1,000 values"),
    ],
)
def test_past_a_limit_it_is_refused(content, message):
    with pytest.raises(UserError, match=message):
        read(content())
