"""A user's words, expressions and filters, and links by identifier."""

import tomllib

import pandas as pd
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.entities import METHODS, link, parties
from deal_pipeline.ingest.inspection import inspect_file
from deal_pipeline.schema import Known
from deal_pipeline.settings import parse_settings
from deal_pipeline_tests.ingest.reading import read, saved

DEALS = """target_name;status;announced_on;Mood;Type;Cash %;Shares;Price;currency
Alder;pending;2020-01-02;Unfriendly;Scheme;100;2,5;4;EUR
Birch;completed;2020-01-02;Friendly;Bid (all;0;1;10;USD
Cedar;failed;2020-01-02;Not known;scheme;n/a;0;1;USD
"""


def deals(tmp_path, **section):
    merged, summary = read(saved(tmp_path, DEALS), **section)
    return merged.kept.sort_values("target_name", ignore_index=True), summary


def test_words_for_a_flag_and_a_category(tmp_path):
    columns = {
        "is_hostile": {"header": "Mood", "words": {"Friendly": False, "unfriendly": True, "Not known": ""}},
        "form": {"header": "Type", "words": {"Scheme": "merger", "Bid (all": "acquisition"}},
    }
    kept, summary = deals(tmp_path, columns=columns)
    assert kept.is_hostile.fillna(-1).tolist() == [1, 0, -1] and not summary.bad_cells
    assert kept.form.tolist() == ["merger", "acquisition", "merger"]


def test_a_mapped_column_that_is_mostly_unreadable_stops_the_run(tmp_path):
    fault = deals(tmp_path, columns={"is_hostile": {"header": "Mood", "words": {"Friendly": False}}})[1].fault
    assert "'Unfriendly'" in fault and "'Not known'" in fault and "words" in fault


def test_derived_columns_and_a_filter(tmp_path):
    columns = {"has_cash": {"sql": '"Cash %" > 0'}, "value_musd": {"sql": "shares * price"}}
    features = {"is_large": {"kind": "flag", "known": "announcement", "sql": "value_musd > 10"}}
    kept, _ = deals(tmp_path, columns=columns, features=features)
    assert kept.has_cash.fillna(-1).tolist() == [1, 0, -1]
    assert kept.value_musd.tolist() == pytest.approx([11.193, 10, 0]) and kept.is_large.tolist() == [1, 0, 0]
    kept, summary = deals(tmp_path, where="shares > 0")
    assert kept.target_name.tolist() == ["Alder", "Birch"] and summary.rows_skipped == 1


def test_a_derived_column_is_known_when_its_latest_input_is():
    features = {
        "has_go_shop": {"kind": "flag", "known": "announcement", "known_after_days": 4},
        "is_open": {"kind": "flag", "known": "rumour", "sql": "has_go_shop = 1 AND target_country = 'US'"},
        "days": {"kind": "number", "known": "announcement", "sql": "date_diff('day', announced_on, resolved_on)"},
        "is_old": {"kind": "flag", "known": "announcement", "sql": "target_name LIKE '%(OLD)'"},
    }
    table = parse_settings({"deals": {"features": features}}, "test").table("deals")
    assert (table["is_open"].known, table["is_open"].known_after_days) == (Known.ANNOUNCEMENT, 4)
    assert table["days"].known is table["is_old"].known is Known.RESOLUTION


@pytest.mark.parametrize(
    "section",
    [
        {"columns": {"has_cash": {"sql": "status = 'completed'"}}},
        {"columns": {"has_cash": {"sql": "price > 1"}}, "withheld": {"Price": "it is the last one"}},
    ],
)
def test_a_column_derived_from_a_later_header_is_withheld(section, tmp_path):
    kept, summary = deals(tmp_path, **section)
    assert kept.has_cash.isna().all() and any(note.startswith("has_cash is withheld") for note in summary.notes)


@pytest.mark.parametrize("sql", ["offer_price_usd", "price"])
@pytest.mark.parametrize(("terms", "filled"), [("first", 3), ("final", 0)])
def test_a_final_offer_reaches_no_column_of_the_user_s(sql, terms, filled, tmp_path):
    features = {"offer": {"kind": "number", "known": "announcement", "sql": sql}}
    kept, _ = deals(tmp_path, terms=terms, columns={"offer_price_usd": "Price"}, features=features)
    assert kept.offer.count() == filled


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("(SELECT content FROM read_text('pipeline.toml'))", "subquery"),
        ("1 FROM read_csv('a.csv')", "one expression"),
        ("1; COPY (SELECT 1) TO 'a.csv'", "no DuckDB expression"),
        ("lead(price) OVER ()", "window"),
        ("price / at", "double quotes"),
    ],
)
def test_an_expression_reads_only_its_own_row(sql, cause):
    with pytest.raises(PipelineError, match=cause):
        parse_settings({"deals": {"columns": {"value_musd": {"sql": sql}}}}, "test")


def test_an_expression_runs_locked_and_its_faults_are_named(tmp_path):
    is_open = {"sql": "current_setting('enable_external_access') OR NOT current_setting('lock_configuration')"}
    assert deals(tmp_path, columns={"has_cash": is_open})[0].has_cash.tolist() == [0, 0, 0]
    assert "cannot be worked out" in deals(tmp_path, columns={"value_musd": {"sql": "avg(price)"}})[1].fault
    assert any(
        "'prize'" in note for note in deals(tmp_path, columns={"value_musd": {"sql": "prize * shares"}})[1].notes
    )


def test_inspect_suggests_a_mapping_for_a_near_miss(tmp_path):
    path = saved(tmp_path, "target_name,status,announced_on,Bider name,Colour\nAlder,pending,2020-01-31,Birch,red\n")
    text = inspect_file(path, "deals", None)[0]
    section = tomllib.loads(text[text.index("# For pipeline.toml") :])["deals"]
    assert section["files"]["deals.csv"]["columns"] == {"bidder_name": "Bider name"}


def company(tmp_path, **cells):
    text = f"date,close,{','.join(cells)}\n2021-03-01,1,{','.join(cells.values())}\n"
    return parties(read(saved(tmp_path, text), table="prices")[0].kept)


@pytest.mark.parametrize(
    ("left", "right", "method"),
    [
        ({"cusip": "00000a101"}, {"cusip": "00000A10", "permno": "90001"}, "cusip"),
        ({"cusip": "00000A"}, {"cusip": "00000A101"}, "issuer"),
        ({"company_id": "US00000A1016"}, {"cusip": "00000A10"}, "cusip"),
        ({"company_id": "GB0000000001"}, {"isin": "GB0000000001"}, "isin"),
        ({"gvkey": "9000"}, {"gvkey": "009000", "permno": "1"}, "gvkey"),
        ({"permno": "90001", "company_id": "X"}, {"permno": "90001.0"}, "permno"),
        ({"cik": "0000012345"}, {"cik": "12345"}, "cik"),
        ({"gvkey": "123456", "name": "Alder"}, {"permno": "12345", "name": "Alder Inc"}, "name"),
        ({"cusip": "00000A10"}, {"cusip": "00000A20"}, None),
        ({"gvkey": "123456"}, {"permno": "123456"}, None),
        ({"cusip": "123456"}, {"gvkey": "123456"}, None),
        ({"cik": "12345"}, {"permno": "12345"}, None),
        ({"company_id": "12345"}, {"permno": "12345"}, None),
        ({"ticker": "QXA", "permno": "1"}, {"ticker": "QXA", "permno": "2"}, None),
    ],
)
def test_identifiers_link_only_to_their_own_kind(left, right, method, tmp_path):
    links = link(company(tmp_path, **left), company(tmp_path, **right))
    assert [METHODS[each] for each in links.method] == ([method] if method else [])


def test_a_gap_at_the_head_of_a_list_is_no_identifier(tmp_path):
    text = "Target,Transaction Status,Announcement Date,Acquirer Cusip\nAlder,Pending,2020-01-02,-; 00000A101\n"
    merged, summary = read(saved(tmp_path, text))
    assert merged.kept.bidder_id.isna().all() and not summary.bad_cells


def test_a_mapped_identifier_keeps_its_kind(tmp_path):
    path = saved(tmp_path, "date,close,Number\n2021-03-01,1,90001\n")
    kept = read(path, table="prices", columns={"permno": "Number"})[0].kept
    assert kept.company_id.tolist() == ["PERMNO 90001"] and "permno" not in kept
    assert kept.traded_on[0] == pd.Timestamp("2021-03-01")
