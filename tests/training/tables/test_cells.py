from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from app.errors import InvalidInput


def column(*cells, separator=","):
    return f"x{separator}n\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,25,000", "₹35,000", "Rs. 1,200.50"], [125000, 35000, 1200.5]),
        (["Rs. 1,200/-", "850/-"], [1200, 850]),
        (["1.250,5", "2.000", "3 €"], [1250.5, 2000, 3]),
        (["1\u202f250,5", "1 000"], [1250.5, 1000]),
        (["1'250.5", "CHF 3"], [1250.5, 3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["($1,200)", "-$5", "$-6", "−7", "8-", "+9"], [-1200, -5, -6, -7, -8, 9]),
        (["12.5%", "40 %"], [0.125, 0.4]),
        (["1.5", "007", "123456789012345"], [1.5, 7, 123456789012345]),
        (["1e3", ".5", " 7 ", "１２"], [1000, 0.5, 7, 12]),
        (["1", "NA", "N/A", "", "null", "NaN", "-", "#DIV/0!"], [1, *[None] * 7]),
    ],
)
def test_numbers(cells, expected, opened, values):
    table = opened(column(*cells))
    assert values(table)["x"] == expected
    assert not table.notes


@pytest.mark.parametrize("cell", ["1,250", "1.250"])
def test_a_number_that_reads_two_ways_is_settled_by_its_file_or_an_option(cell, opened, values):
    alone = column(cell, "7", separator=";")
    with pytest.raises(InvalidInput, match=r"line 2: no cell of x .* --decimal"):
        values(opened(alone))
    as_comma, as_point = (1.25, 1250) if "," in cell else (1250, 1.25)
    assert values(opened(alone, decimal="comma"))["x"][0] == as_comma
    assert values(opened(alone, decimal="point"))["x"][0] == as_point
    assert values(opened(f"x;y\n{cell};2,5\n"))["x"] == [as_comma]
    assert values(opened(f'x,y\n"{cell}","2,5"\n'))["x"] == [as_comma]
    assert values(opened(f"x;y\n{cell};2.5\n"))["x"] == [as_point]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["NA", "DE", ""], ["NA", "DE", None]),
        (["NA", "NA"], ["NA", "NA"]),
        (["01234", "98765"], ["01234", "98765"]),
        (["90071992547409931", "90071992547409932"], ["90071992547409931", "90071992547409932"]),
        (["38", "40", "XL", "S"], ["38", "40", "XL", "S"]),
        (["de", "DE ", "DE", "NULL"], ["DE", "DE", "DE", None]),
        (["Yes", "No", "Unknown", "Unknown"], ["Yes", "No", "Unknown", "Unknown"]),
        (["1", "2"] * 50 + ["more than 2"] * 2, ["1", "2"] * 50 + ["more than 2"] * 2),
        (["True", "None", "None"], [1, None, None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["F", "F"], ["F", "F"]),
        (["Yes", "no", "", "TRUE", "N/A"], [1, 0, None, 1, None]),
        (["=1+1", "<script>"], ["=1+1", "<script>"]),
    ],
)
def test_words(cells, expected, opened, values):
    assert values(opened(column(*cells)))["x"] == expected


def test_one_stray_does_not_turn_booleans_into_levels(opened):
    assert opened(column(*["yes", "no"] * 20, "page 1")).kind("x") == "boolean"
    assert opened(column(*["Y", "N"] * 50, "U", "U")).kind("x") == "category"


@pytest.mark.parametrize("infinity", ["inf", "-Infinity"])
def test_infinities_are_missing_and_noted_however_many(infinity, opened, values):
    table = opened(column(*[0.5, 2, infinity] * 10))
    assert values(table)["x"] == [0.5, 2, None] * 10
    assert [note.noticed for note in table.notes] == ["upload line 4 and 9 more: x is not a number."]


def test_a_column_that_cannot_be_read_as_asked_is_shown_how(opened):
    with pytest.raises(InvalidInput, match=r"x is not a number .* 1250.5, with no unit$"):
        opened(column("3 days", "4 days")).read({"x": "number"})


def test_numbers_with_units_are_words_and_the_user_is_told(opened):
    table = opened(column(*(f"{n} kg" for n in range(30)), *(f"{n} g" for n in range(30))))
    assert table.kind("x") == "text"
    assert [note.noticed for note in table.notes] == ["upload: x mixes numbers with words or units."]


def test_text_keeps_its_letter_case(opened):
    assert opened(column("aB", "Ab", "null")).read({"x": "text"}).columns["x"].labels == ("aB", "Ab", "null")


@pytest.mark.parametrize("stray", ["many", "inf", "1e999", "1.2.3"])
def test_a_rare_stray_cell_is_noted_or_under_strictness_refused(stray, opened, values):
    table = opened(column(*range(30), stray))
    assert values(table)["x"] == [*range(30), None]
    assert [note.noticed for note in table.notes] == ["upload line 32: x is not a number."]
    with pytest.raises(InvalidInput, match="line 32: x is not a number") as refusal:
        table.read({"x": "number"}, strict=["x"])
    assert stray not in str(refusal.value)


@pytest.mark.parametrize("late", [["SW1A"] * 40, ["01234"] * 20, ["4111111111111111"] * 9, ["2,5"] * 40])
def test_late_cells_that_contradict_the_kind_are_refused(late, opened, values, small_blocks):
    with pytest.raises(InvalidInput, match=r"line \d+: x .* --categorical"):
        values(opened(column(*["1,200.5"] * 100, *late)))


def test_what_only_a_late_row_settles_holds_from_the_first(opened, values, small_blocks):
    read = values(opened("day;price;extra\n" + "03/04/2026;1,250;\n" * 100 + "04/13/2026;2,5;7\n"))
    assert (read["day"][0].month, read["price"][0], read["extra"][-1]) == (3, 1.25, 7)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2026-03-14", "2026-03-14"),
        ("2026/3/14 9:05", "2026-03-14 09:05"),
        ("2026-03-14T09:05:07.25", "2026-03-14 09:05:07.25"),
        ("14/03/2026", "2026-03-14"),
        ("14-03-26", "2026-03-14"),
        ("3/14/26 12:05 AM", "2026-03-14 00:05"),
        ("3/14/2026 9:05:07 p.m.", "2026-03-14 21:05:07"),
        ("04.03.2026", "2026-03-04"),
        ("4-Mar-06", "2006-03-04"),
        ("March 4th, 2026", "2026-03-04"),
        ("Wed, 04 Mar 2026 09:05:07 GMT", "2026-03-04 09:05:07"),
    ],
)
def test_dates(cell, expected, opened, values):
    assert values(opened(column(cell, "")))["x"] == [datetime.fromisoformat(expected), None]


@pytest.mark.parametrize("cell", ["1773446400", "1773446400000", "46095", "20260314"])
def test_numbers_are_read_as_times_when_asked(cell, opened):
    assert opened(column(cell)).read({"x": "time"}).times["x"].instant.tolist() == [1773446400]


def test_a_column_may_mix_spellings_and_words(opened, values):
    read = values(opened(column("2026-03-04", "4-Mar-26", "2026-03-04", "Not yet delivered")))
    assert read["x"] == [datetime.fromisoformat("2026-03-04")] * 3 + [None]


def test_dates_stay_dates_though_most_parcels_are_on_their_way(opened):
    assert opened(column(*(f"2026-03-{day}" for day in range(10, 30)), *["pending"] * 60)).kind("x") == "time"
    assert opened(column("2026-01-02", "2026-03-04", *["few", "many"] * 30)).kind("x") == "category"


def test_a_count_is_no_time(opened):
    with pytest.raises(InvalidInput, match="line 2: x is not a date"):
        opened(column(23, 56)).read({"x": "time"})


def test_day_against_month_is_never_guessed(opened, values):
    content = column("03/04/2026", "05/06/2026")
    with pytest.raises(InvalidInput, match=r"no cell of x .* --date-order"):
        values(opened(content))
    assert [values(opened(content, date_order=order))["x"][0].month for order in ("dmy", "mdy")] == [4, 3]


def test_a_short_year_in_front_is_not_taken_for_a_day(opened, values):
    content = column(*(f"26-03-{day:02}" for day in range(1, 9)))
    with pytest.raises(InvalidInput, match="--date-order"):
        values(opened(content))
    assert values(opened(content, date_order="ymd"))["x"][0] == datetime.fromisoformat("2026-03-01")


def test_a_column_with_both_orders_is_refused(opened, values):
    with pytest.raises(InvalidInput, match="x has the day first in some cells"):
        values(opened(column("13/04/2026", "14/04/2026", "04/15/2026", "03/04/2026")))


@pytest.mark.parametrize("offset", ["-07:00", " -0700", "-07"])
def test_an_offset_keeps_the_wall_clock_and_moves_the_instant(offset, opened):
    moment = datetime.fromisoformat("2026-06-09T23:30:00-07:00")
    times = opened(column(f"2026-06-09 23:30:00{offset}")).read({"x": "time"}).times["x"]
    assert (times.local.tolist(), times.instant.tolist()) == (
        [moment.replace(tzinfo=None)],
        [moment.timestamp()],
    )


@pytest.mark.parametrize(
    "cell", ["2026-07-01T12:00:00Z", "2026-07-01 12:00", "2026-03-29 02:30", "2026-10-25 02:30"]
)
def test_a_time_zone_agrees_with_zoneinfo_across_daylight_saving(cell, opened):
    zone, moment = ZoneInfo("Europe/Berlin"), datetime.fromisoformat(cell)
    moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    times = opened(column(cell), time_zone=zone.key).read({"x": "time"}).times["x"]
    assert (times.local.tolist(), times.instant.tolist()) == (
        [moment.replace(tzinfo=None)],
        [moment.timestamp()],
    )
