from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deal_pipeline.ingest.cells import NumberCells, as_text, parse_flags, without_gaps
from deal_pipeline.ingest.dates import DateCells


def cells(*values):
    return pd.Series(values, dtype="str")


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    st.sampled_from(["-{}", "({})", "{}-", "\u2212{}"]),
    st.sampled_from(["{}", " {} ", "{}*", "${}"]),
)
def test_a_number_survives_any_spelling(cents, marks, negative, decoration):
    text = f"{abs(cents) / 100:,.2f}".translate(str.maketrans(",.", marks))
    text = decoration.format(negative.format(text) if cents < 0 else text)
    assert NumberCells(cells(text)).values(marks[1])[0] == cents / 100


@given(st.lists(st.text(max_size=12) | st.floats() | st.none() | st.booleans() | st.dates(), max_size=5))
def test_no_cell_breaks_a_parser(values):
    column = pd.Series(values, dtype=object)
    assert not np.isinf(NumberCells(column).values(".")).any()
    assert len(DateCells(column).values("day-first")) == len(parse_flags(column)) == len(values)


@pytest.mark.parametrize("text", ["1,23,4", "12 apples", "1.2.3", "inf", "1e999", "--5"])
def test_a_doubtful_number_is_missing(text):
    assert np.isnan(NumberCells(cells(text)).values(".")[0])


def test_scientific_notation_in_numbers_and_flags():
    assert NumberCells(cells("3.69E+10")).values(".")[0] == 3.69e10
    flags = parse_flags(cells("0.00E+00", "1.00E+00", "Yes", "1,0", "2", "#0/A I0valid Securit1"))
    assert flags.fillna(-1).tolist() == [0, 1, 1, 1, -1, -1]


def test_gap_tokens():
    assert without_gaps(cells("n.a.", "#N/A Field Not Applicable", " - ", "", "5")).count() == 1


def test_a_workbook_number_reads_as_its_text():
    assert as_text(pd.Series([973.0, True, " x "], dtype=object)).tolist() == ["973", "TRUE", "x"]


@given(
    st.dates(date(1970, 1, 1), date(2025, 12, 31)),
    st.sampled_from(
        [
            *((form, "day-first") for form in ("%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%d %B %Y", "%Y-%m-%d")),
            *((form, "month-first") for form in ("%m/%d/%Y 00:00", "%b %d, %Y", "%Y%m%d", "%Y年%m月%d日")),
        ]
    ),
)
def test_a_date_survives_any_spelling(day, spelling):
    assert DateCells(cells(day.strftime(spelling[0]))).values(spelling[1])[0].date() == day


def test_an_excel_serial_is_a_date():
    assert DateCells(pd.Series([43831.0], dtype=object)).values("day-first")[0] == pd.Timestamp("2020-01-01")
