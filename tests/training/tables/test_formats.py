import gzip
import io
import os
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from app.errors import InvalidInput, TooLarge
from app.training.tables import open_table

CLEAN = "amount,country,new,at\n12.5,DE,true,2026-01-13 08:30:00\n1.234,NA,,2026-02-01 00:00:00\n,FR,false,\n"
EXPECTED = {
    "amount": [12.5, 1.234, None],
    "country": ["DE", "NA", "FR"],
    "new": [1, None, 0],
    "at": [datetime.fromisoformat("2026-01-13T08:30"), datetime.fromisoformat("2026-02-01"), None],
}
FRAME = pl.DataFrame(EXPECTED | {"new": [True, None, False]})


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    """Each sheet is its rows, by the cell in which each starts."""
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cell, row in rows.items():
                sheet.write_row(cell, row)
    return buffer.getvalue()


SHEET = {"B2": ["Orders"], "B4": FRAME.columns} | {f"B{5 + i}": row for i, row in enumerate(FRAME.rows())}
FILES = {
    "csv": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": FRAME.write_ndjson().encode(),
    "gzipped json lines": gzip.compress(FRAME.write_ndjson().encode()),
    "parquet": parquet(FRAME),
    "xlsx": workbook(cover={"A1": ["Read me"]}, orders=SHEET),
}


@pytest.mark.parametrize("format", FILES)
def test_every_format_gives_the_same_columns(format, opened, values):
    assert values(opened(FILES[format])) == EXPECTED


@pytest.mark.parametrize("format", ["gzip", "parquet", "xlsx"])
def test_a_file_cut_in_half_is_refused(format, opened, values):
    with pytest.raises(InvalidInput, match="damaged"):
        values(opened(FILES[format][: len(FILES[format]) // 2]))


@pytest.mark.parametrize("format", FILES)
def test_the_limit_is_on_the_unpacked_size(format, opened, values):
    with pytest.raises(TooLarge, match="20 bytes"):
        values(opened(FILES[format], most_bytes=20))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"amount,fraud\n", "no rows"),
        (b"10,0\n20,1\n", "Add column names"),
        (b'[{"amount": 1}]', "one object a line"),
        (b'{"amount": 1}\n{"amount": \n', "line 2: each line must be one JSON object"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as xlsx"),
        ("city,n\nKöln,1\n".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, cause, opened, values):
    with pytest.raises(InvalidInput, match=cause):
        values(opened(content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_used(encoding, opened, values):
    assert values(opened("city,n\nKöln,1\n".encode(encoding), encoding=encoding))["city"] == ["Köln"]


def test_too_many_columns_are_refused(opened):
    with pytest.raises(TooLarge, match="5,001 columns"):
        opened(",".join(f"c{n}" for n in range(5_001)))


def test_a_workbook_with_a_cell_in_the_far_corner_is_refused_before_it_is_laid_out(opened):
    with pytest.raises(TooLarge, match="cells"):
        opened(workbook(orders={"A1": ["amount"], "XFD1048576": [1]}))


def test_a_workbook_has_its_own_row_numbers_and_a_choice_of_sheets(opened):
    content = workbook(small={"A1": ["n"], "A2": [7]}, orders=SHEET)
    assert opened(content).read({}).lines.tolist() == [5, 6, 7]
    assert opened(content, sheet="small").names == ("n",)
    with pytest.raises(InvalidInput, match="it has small, orders"):
        opened(content, sheet="large")


def test_json_lines_may_differ_in_keys_and_types(opened, values, small_blocks):
    lines = '{"a": 1, "zip": "01234"}\n\n' * 20 + '{"late": true, "a": "2.5"}\n'
    table = opened(lines)
    assert {name: cells[-2:] for name, cells in values(table).items()} == {
        "a": [1, 2.5],
        "zip": ["01234", None],
        "late": [None, 1],
    }
    assert table.read({}).lines[-1] == 41


def test_a_json_number_has_a_decimal_point_whatever_stands_beside_it(opened, values):
    assert values(opened('{"a": 1.234, "b": "2,5"}\n')) == {"a": [1.234], "b": [2.5]}


def test_any_name_is_only_a_name(opened, values):
    columns = {"*": [1], "^a$": [2]}
    for content in (parquet(pl.DataFrame(columns)), '{"*": 1, "^a$": 2}', "*,^a$\n1,2"):
        assert values(opened(content)) == columns


def test_parquet_types_mean_what_they_would_in_csv(opened, values):
    frame = pl.DataFrame(
        {
            "single": pl.Series([0.1], dtype=pl.Float32),
            "money": [Decimal("12.30")],
            "card": [4111111111111111],
            "level": pl.Series(["a"], dtype=pl.Categorical),
            "day": [date(2026, 3, 4)],
            "zoned": pl.Series([datetime(2026, 3, 4, tzinfo=UTC)]).dt.convert_time_zone("Asia/Kolkata"),
            "basket": [[1, 2]],
        }
    )
    table = opened(parquet(frame))
    assert values(table) == {
        "single": [0.1],
        "money": [12.3],
        "card": ["4111111111111111"],
        "level": ["a"],
        "day": [datetime.fromisoformat("2026-03-04")],
        "zoned": [datetime.fromisoformat("2026-03-04T05:30")],
    }
    assert table.notes[0].columns == ("basket",)


def test_many_files_are_one_table_each_in_its_own_dialect(tmp_path, values):
    (tmp_path / "1.csv").write_text("amount,country\n1.5,DE\n")
    (tmp_path / "2.csv").write_text("Country;Amount\nde;2,5\n")
    (tmp_path / "3.parquet").write_bytes(parquet(pl.DataFrame({"amount": [3], "country": ["FR"]})))
    (tmp_path / "_SUCCESS").touch()
    expected = {"amount": [1.5, 2.5, 3], "country": ["DE", "DE", "FR"]}
    assert values(open_table([tmp_path])) == expected
    assert values(open_table([tmp_path / "*.csv", tmp_path / "3.parquet", tmp_path / "1.csv"])) == expected

    (tmp_path / "4.csv").write_text("amount,coupon\n4,A\n")
    assert [note.noticed for note in open_table([tmp_path]).notes] == [
        "4.csv: the first file does not have coupon."
    ]
    with pytest.raises(InvalidInput, match=r"4\.csv: there is no column country"):
        values(open_table([tmp_path]))
    with pytest.raises(InvalidInput, match="does not exist"):
        open_table([tmp_path / "*.xlsx"])


@pytest.mark.parametrize(
    ("file", "rows", "kinds"),
    [
        ("SCMS_Delivery_History_Dataset.csv", 10_324, {"ID": "number", "Delivered to Client Date": "time"}),
        ("ethereum_first_300_lines.csv", 299, {"Address": "text", "Total ERC20 tnxs": "number"}),
        ("titanic_train.csv", 891, {"Age": "number", "Ticket": "category", "Name": "text"}),
    ],
)
def test_public_files_as_their_publishers_saved_them(file, rows, kinds, values):
    if not (folder := os.environ.get("PLAINSCORE_TEST_DATA")):
        pytest.skip("PLAINSCORE_TEST_DATA is not set")
    table = open_table([Path(folder, "as_saved", file)])
    assert {name: table.kind(name) for name in kinds} == kinds
    assert {len(column) for column in values(table).values()} == {rows}


def test_json_lines_may_hold_the_constants_that_python_writes(opened):
    table = opened(rb'{"n": NaN, "note": "a \" NaN"}' b'\n{"n": -Infinity}\n{"n": 2, "note": "Infinity"}\n')
    columns = table.read({"n": "number", "note": "text"}).columns
    assert np.array_equal(columns["n"], [np.nan, np.nan, 2], equal_nan=True)
    assert columns["note"].labels == ('a " NaN', "Infinity")
