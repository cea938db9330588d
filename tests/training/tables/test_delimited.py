import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.errors import InvalidInput

CLEAN = "amount,city,fraud\n125000,Pune,0\n35000.5,Goa,1\n12,Pune,0\n"
EXPECTED = {"amount": [125000, 35000.5, 12], "city": ["Pune", "Goa", "Pune"], "fraud": [0, 1, 0]}
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "lakhs and rupees": CLEAN.replace("125000", '"1,25,000"').replace("35000.5", '"₹35,000.50"'),
    "title": "Orders, March\n\n" + CLEAN,
    "padded title": "Orders,,\nExported,2026-01-04,\n,,\n" + CLEAN,
    "comment": "# exported by the shop\n" + CLEAN,
    "empty rows": CLEAN.replace("Goa,1\n", "Goa,1\n\n,,\n  \n") + "\n\n",
    "cr": CLEAN.replace("\n", "\r"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("0\n", "0\r\n"),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Pune", ', "Pune"'),
    "letter case of levels": CLEAN.replace("12,Pune", "12, PUNE"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows only": CLEAN.replace("0\n", "0,\n"),
    "header repeated": CLEAN.replace("12,", "amount,city,fraud\n12,"),
    "footer": CLEAN + "(3 rows)\n",
    "total": CLEAN + "Total,,1\n",
    "totals and a footer": CLEAN + "Subtotal,,1\nTotal (3 orders):,,\nAverage,,0.3\nMade by Till, page one\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_as_the_clean_one(way, opened, values):
    assert values(opened(SAVED[way])) == EXPECTED


def test_skipped_rows_are_noted_once_however_often_the_file_is_read(opened, values):
    table = opened("Orders\n" + CLEAN + ",,\n,,\nTotal,,1\n")
    values(table), values(table)
    assert [note.noticed for note in table.notes] == [
        "upload line 1: text above the header.",
        "upload line 6 and 1 more: an empty row.",
        "upload line 8: a row of totals.",
    ]


def test_details_above_a_narrow_table_are_not_its_header(opened):
    assert opened("Report,Orders\nExported,2026-01-04\n\namount,fraud\n1,0\n2,1\n").names == (
        "amount",
        "fraud",
    )
    assert opened("Orders\na,b,c\n1,,\n2,,\n").names == ("a", "b", "c")
    assert len(opened("a,b\n1,2\n\na,b\n3,4\n").read({})) == 2
    assert opened("a,b\nc,d\ne,f\n", header_line=2).names == ("c", "d")


def test_names_are_tidied_and_found_in_any_spelling(opened):
    table = opened(", Order  Total ,n,n,n_2\n0,1,2,3,4\n")
    assert table.names == ("column_1", "Order Total", "n", "n_3", "n_2")
    assert table.find("order_total") == table.find("orderTotal") == "Order Total"
    with pytest.raises(InvalidInput, match="no column ordr_total; the nearest is Order Total"):
        table.require("ordr_total")


def test_a_short_row_is_padded_and_noted(opened, values):
    table = opened(CLEAN + "7,Goa\n")
    assert values(table)["fraud"] == [0, 1, 0, None]
    assert table.notes[0].noticed.startswith("upload line 5: fewer cells")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,250,Goa,1", "line 5: the row has 4 cells and the header has 3"),
        ('1,"Goa,1', "line 5: a quote opens"),
    ],
)
def test_a_row_that_would_be_misread_is_refused(row, cause, opened, values):
    with pytest.raises(InvalidInput, match=cause):
        values(opened(f"{CLEAN}{row}\n2,Goa,0\n"))


def test_short_rows_under_a_wide_header_cannot_fill_memory(opened):
    with pytest.raises(InvalidInput, match="line 2: most rows have far fewer cells"):
        opened(",".join(f"c{n}" for n in range(4_000)) + "\n" + "1,2\n" * 100_000, header_line=1).read({})


def test_a_quote_inside_a_cell_is_text(opened, values):
    assert values(opened('item,n\n5" disk,1\ncable,2\n7" tablet,3\n'))["item"] == [
        '5" disk',
        "cable",
        '7" tablet',
    ]


def test_a_block_may_begin_like_a_zip_file(opened, values):
    assert values(opened("term,n\nx^2,1\n"))["term"] == ["x^2"]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(texts=st.lists(st.text('ab,;"\n é', max_size=40), min_size=1, max_size=25))
def test_any_text_comes_back_with_its_line_wherever_blocks_end(texts, opened, small_blocks):
    csv.writer(saved := io.StringIO()).writerows([("n", "text"), *enumerate(texts)])
    rows = opened(saved.getvalue()).read({"text": "text"})
    column = rows.columns["text"]
    assert [(*column.labels, "")[code] for code in column.codes] == [text.strip() for text in texts]
    assert rows.lines.tolist() == [2 + n + "".join(texts[:n]).count("\n") for n in range(len(texts))]
