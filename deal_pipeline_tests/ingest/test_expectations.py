"""The suite judges values as a file gave them, and its findings decide what is blanked, rejected or refused."""

import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from deal_pipeline.ingest import expectations
from deal_pipeline.ingest.expectations import Verdict
from deal_pipeline.ingest.reader import FileSummary, read_file
from deal_pipeline.settings import Settings, parse_settings
from deal_pipeline_tests.ingest.reading import saved

HEADER = "target_name,status,announced_on"


def deals(header, cells):
    rows = (f"T{number},pending,2020-01-02,{cell}\n" for number, cell in enumerate(cells))
    return f"{HEADER},{header}\n" + "".join(rows)


def judged(path, table="deals", full_suite=True, **section):
    return read_file(path, path.name, table, parse_settings({table: section}, "test"), full_suite=full_suite)


def broken(summary):
    return {verdict.column: verdict for verdict in summary.expectations if verdict.unexpected}


@pytest.mark.parametrize("full_suite", [True, False])
def test_a_file_of_impossible_values_is_refused(full_suite, tmp_path):
    text = deals("Size,stake_sought_pct,form", [f"-{number},250%,banana" for number in range(5, 25)])
    _, summary = judged(saved(tmp_path, text), full_suite=full_suite, columns={"value_musd": "Size"})
    failed = {verdict.column: verdict.unexpected for verdict in summary.expectations if not verdict.passed}
    assert failed == {"value_musd": 20, "stake_sought_pct": 20, "form": 20}
    assert summary.fault.startswith("deals.csv: ")
    assert "column 'Size': 20 of 20 cells are not a number of 0 or more (row 2: '-5'; row 3: '-6'" in summary.fault
    assert "row 2: '250%'" in summary.fault
    assert "row 2: 'banana'" in summary.fault
    adapter = TypeAdapter(FileSummary)
    assert adapter.validate_json(adapter.dump_json(summary)) == summary


def test_a_few_bad_cells_are_blanked_and_named(tmp_path):
    text = deals("value_musd,form", ["0,Merger", "-5,banana", "lots,", "7,stake", "-5,stake"])
    rows, summary = judged(saved(tmp_path, text))
    assert summary.fault is None
    assert rows.value_musd.dropna().to_dict() == {0: 0, 3: 7}
    assert rows.form.dropna().to_dict() == {0: "merger", 3: "stake", 4: "stake"}
    assert summary.bad_cells == {"value_musd": 3, "form": 1}
    examples = ["row 3: '-5'", "row 4: 'lots'", "row 6: '-5'"]
    assert broken(summary)["value_musd"] == Verdict("is a number of 0 or more", "value_musd", True, 3, examples)


def test_a_bad_or_empty_required_cell_rejects_its_row(tmp_path):
    text = "ticker,date,close\nA,2020-01-02,1\nB,2020-01-02,-1\nC,2020-01-02,\n,2020-01-02,1\n"
    rows, summary = judged(saved(tmp_path, text), "prices")
    reasons = ["close_usd is unreadable or out of range: '-1'", "close_usd is empty", "ticker is empty"]
    assert rows.reason.dropna().tolist() == reasons
    examples = [example for verdict in summary.expectations for example in verdict.examples]
    assert examples == ["row 3: '-1'", "row 4: ''", "row 5: ''"]


def test_only_the_library_s_findings_blank_a_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(expectations, "unexpected_values", lambda rule, columns: pd.Series())
    rows, _ = judged(saved(tmp_path, deals("value_musd,form", ["-5,banana"])))
    assert rows[["value_musd", "form"]].to_numpy().tolist() == [[-5, "banana"]]


@pytest.mark.parametrize(
    ("cells", "is_refused"),
    [
        (["-1"] * 9, False),
        (["-1"] * 10, True),
        (["-1"] * 12 + ["1"] * 28, True),
        (["-1"] * 12 + ["1"] * 29, False),
        (["-1"] * 10 + ["", "n/a"] * 50, True),
        (["-1", "lots"] * 6 + ["1"] * 28, True),
    ],
    ids=["nine", "ten", "30%", "under 30%", "gaps are not counted", "text counts too"],
)
def test_when_an_expectation_fails(cells, is_refused, tmp_path):
    _, summary = judged(saved(tmp_path, deals("value_musd", cells)))
    assert bool(summary.fault) == is_refused
    assert broken(summary)["value_musd"].passed != is_refused


@pytest.mark.parametrize("column", ["is_hostile", "resolved_on"])
def test_a_column_that_cannot_be_parsed_refuses_its_file_until_it_is_left_out(column, tmp_path):
    path = saved(tmp_path, deals(column, ["perhaps"] * 10))
    assert "row 2: 'perhaps'" in judged(path)[1].fault
    assert judged(path, columns={column: ""})[1].fault is None


def test_a_vendor_s_unmapped_form_is_other(tmp_path):
    text = "Target Name,Deal Status,Announce Date,Deal Type\n" + "A,Completed,2020-01-02,SWAP\n" * 10
    rows, summary = judged(saved(tmp_path, text))
    assert summary.fault is None
    assert set(rows.form) == {"other"}


@pytest.mark.parametrize(
    "stray", ["S,pending,2020-01-02,1,500,\n", f"{HEADER},value_musd,is_hostile\n"], ids=["shifted", "header"]
)
def test_stray_rows_do_not_count_against_a_sparse_column(stray, tmp_path):
    rows, summary = judged(saved(tmp_path, deals("value_musd,is_hostile", ["5,"] * 600) + stray * 10))
    assert summary.fault is None
    assert rows.reason.count() == 10


@pytest.mark.parametrize("name", ["deals.csv", "blank-rows.csv", "deals.xlsx", "deals.parquet"])
def test_a_header_without_rows_is_a_fault(name, tmp_path):
    nothing = pd.DataFrame(columns=HEADER.split(","), dtype="str")
    nothing.to_excel(tmp_path / "deals.xlsx", index=False)
    nothing.to_parquet(tmp_path / "deals.parquet")
    saved(tmp_path, HEADER + "\n")
    saved(tmp_path, HEADER + "\n,,\n\n", "blank-rows.csv")
    assert judged(tmp_path / name)[1].fault == f"{name}: it has a header and no rows. Export it again, or remove it"


def test_a_clean_file_is_read_without_the_library_unless_the_suite_is_full(tmp_path):
    script = """
import pathlib, sys
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.settings import Settings
for full_suite in (False, True):
    read_file(pathlib.Path(sys.argv[1]), "deals.csv", "deals", Settings(), full_suite=full_suite)
    print("great_expectations" in sys.modules)
"""
    path = saved(tmp_path, deals("value_musd,form", ["5,merger", ","]))
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["False", "True"]
    assert result.stderr == ""


# For each column, good cells and then doubtful ones.
CELLS = {
    "deals": {
        "target_name": (["A", "B"], [""]),
        "status": (["pending", "Completed"], ["", "Lapsed"]),
        "announced_on": (["2020-01-02"], ["", "soon"]),
        "rumoured_on": (["2019-12-02", ""], ["soon"]),
        "form": (["Merger", ""], ["banana"]),
        "value_musd": (["0", "5", "n/a"], ["-0.01", "lots"]),
        "stake_sought_pct": (["0", "100", ""], ["100.01", "-2"]),
        "is_hostile": (["yes", "0", ""], ["perhaps"]),
    },
    "companies": {
        "year": (["1900", "FY2020", "2200"], ["", "1899", "2020.5", "1e30"]),
        "ticker": (["A", "B", "NA"], [""]),
        "return_1y_pct": (["-100", "20", ""], ["-101", "up"]),
    },
}


@st.composite
def files(draw):
    """A table's name and a file's text. Most columns are clean, so that the cheap look has something to pass."""
    table = draw(st.sampled_from(list(CELLS)))
    size = draw(st.integers(1, 30))
    columns = {}
    for name, (good, doubtful) in CELLS[table].items():
        cells = good + draw(st.lists(st.sampled_from(doubtful), max_size=1))
        columns[name] = draw(st.lists(st.sampled_from(cells), min_size=size, max_size=size))
    return table, pd.DataFrame(columns).to_csv(index=False)


@given(files())
def test_the_quick_and_the_full_suite_agree(tmp_path_factory, file):
    table, text = file
    path = saved(tmp_path_factory.mktemp("modes"), text)
    quick_rows, quick_summary = read_file(path, path.name, table, Settings())
    full_rows, full_summary = read_file(path, path.name, table, Settings(), full_suite=True)
    pd.testing.assert_frame_equal(quick_rows, full_rows)
    assert quick_summary == full_summary
