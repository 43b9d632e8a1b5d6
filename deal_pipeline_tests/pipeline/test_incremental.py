import shutil
from datetime import date

import dagster as dg
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deal_pipeline.api import sql
from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import raw
from deal_pipeline.last_run import stored_tables
from deal_pipeline.orchestration.jobs import Pipeline
from deal_pipeline.orchestration.lineage import key_of
from deal_pipeline.settings import parse_settings
from deal_pipeline.warehouse.encoding import encode
from deal_pipeline.warehouse.files import listing
from deal_pipeline.warehouse.store import WHOLE, Store
from deal_pipeline_tests.homes import ONE_LOGIT, TODAY, build, home_of, made_up_deals, report, upstream
from deal_pipeline_tests.orchestration.runs import contents, materialise, why


def rebuilt(home, asset="completion/explanations", as_of=TODAY):
    """The assets and years that a run did not reuse."""
    instance = dg.DagsterInstance.ephemeral()
    build(home, asset, as_of=as_of, instance=instance)
    records = [
        record for key in instance.get_asset_keys() for record in instance.fetch_materializations(key, 99).records
    ]
    events = [record.asset_materialization for record in records]
    return {
        (each.asset_key.path[-1], each.partition)
        for each in events
        if each.metadata.get("reused") == dg.MetadataValue.bool(False)
    }


def test_nothing_new_builds_nothing_even_on_a_later_day(refreshed):
    assert rebuilt(refreshed, "completion/report", date(2025, 1, 1)) == {("published", None)}


def test_an_old_deal_that_resolves_now_changes_its_label_and_only_folds_that_can_know(tmp_path):
    deals = made_up_deals()
    deals.loc[300, ["status", "resolved_on"]] = "pending", pd.NaT
    rebuilt(home_of(tmp_path, deals=deals))
    deals.loc[300, ["status", "resolved_on"]] = "failed", pd.Timestamp("2019-12-31")
    built = rebuilt(home_of(tmp_path, deals=deals))
    assert {year for stage, year in built if stage == "models"} == {"2020"}
    assert ("forecasts", "2018") in built and ("forecasts", "2017") not in built
    assert sql(tmp_path, "SELECT outcome FROM forecasts WHERE id = 'D300'").outcome[0] == 1


def test_a_new_deal_or_recipe_refits_no_standing_model(refreshed, monkeypatch):
    from deal_pipeline.training import fitting

    fitted, fit_model = [], fitting.fit_model
    monkeypatch.setattr(
        fitting, "fit_model", lambda recipe, *rest: fitted.append(recipe.model) or fit_model(recipe, *rest)
    )
    deals = made_up_deals(years=range(2018, 2021))
    new = deals[-1:].assign(deal_id="NEW", target_name="New", bidder_name="Newer")
    recipes = ONE_LOGIT.replace("[studies.rumour]", 'recipes.mine.model = "logit"\n[studies.rumour]')
    build(home_of(refreshed, recipes, deals=pd.concat([deals, new])), "completion/scores")
    assert fitted == [{"name": "logit"}] * 2 and len(sql(refreshed, "FROM scores WHERE id = 'NEW'")) == 2


def test_prices_that_a_stopped_run_left_unindexed_are_not_answered_from(tmp_path):
    def tables_after(asset, close):
        prices = pd.DataFrame({"ticker": ["QA"], "traded_on": "2020-03-02", "close_usd": close})
        home = build(home_of(tmp_path, prices=prices), asset)
        return stored_tables(Store(tmp_path), home.plan("completion"), ["valid_prices", "valid_events", "price_index"])

    assert tables_after("price_index", 10)
    with pytest.raises(PipelineError, match="did not index its prices"):
        tables_after("valid_prices", 12)
    assert tables_after("price_index", 12)


def test_the_order_of_a_file_s_rows_changes_nothing(refreshed):
    built = rebuilt(home_of(refreshed, deals=made_up_deals(years=range(2018, 2021))[::-1]))
    assert {stage for stage, _ in built} == {"raw_deals", "valid_deals"}


def test_other_libraries_reuse_nothing(tmp_path, monkeypatch):
    everything = rebuilt(home_of(tmp_path, deals=made_up_deals()), "completion/models")
    monkeypatch.setattr("deal_pipeline.orchestration.lineage.code_version", lambda *_: "another")
    assert rebuilt(tmp_path, "completion/models") == everything > set()


def test_a_removed_file_leaves_no_stale_rows_and_keeps_the_record(refreshed):
    (refreshed / "raw/deals/deals.csv").unlink()
    report(refreshed)
    for view in ("deals", "forecasts", "scores", "contributions", "deal_sheet", "rejects"):
        assert sql(refreshed, f"FROM {view}").empty
    assert len(sql(refreshed, "FROM published")) == 300
    assert not [path for path in (refreshed / "reports").rglob("*.*") if b"Target 200" in path.read_bytes()]


YEARS = st.integers(2017, 2020)
EDITS = st.tuples(st.sampled_from(["flip", "drop", "revalue", "recipe", "truncate"]), YEARS)
# A click selects the last so many of the assets that lead to one of these.
ENDS = [
    "valid_deals",
    "completion/scores",
    "completion/forecasts",
    "completion/metrics",
    "completion/published",
    "site",
]
CLICKS = st.tuples(st.sampled_from(ENDS), st.sampled_from([1, 3, 99, 99]), YEARS, YEARS)


def edited(home, deals, edit, year):
    of_year = deals.announced_on.dt.year == year
    options = (home / "pipeline.toml").read_text().partition("[deals]")[0]
    if edit == "flip":
        deals = deals.assign(status=deals.status.mask(of_year & (deals.index % 9 == 0), "failed"))
    elif edit == "drop" and not of_year.all():
        deals = deals[~of_year]
    elif edit == "revalue":
        deals = deals.assign(value_musd=deals.value_musd.mask(of_year, 7))
    elif edit == "recipe":
        options = ONE_LOGIT.replace("0.03", f"0.{year}")
    elif edit == "truncate":
        for path in home.glob(f"warehouse/studies/*/*/{year}.parquet"):
            path.write_bytes(path.read_bytes()[:100])
    home_of(home, f"{options}[deals]\naccepted_rows = {len(deals)}", deals=deals)
    return deals


def assert_dagster_knows_the_disk(home, nodes, instance):
    for asset, node in nodes.items():
        on_disk = {path.stem for path in Store(home).folder(node.folder).glob("*.json")}
        has_event = instance.get_latest_materialization_event(key_of(asset)) is not None
        if node.is_yearly:
            assert on_disk - {WHOLE} == instance.get_materialized_partitions(key_of(asset)), asset
        assert bool(on_disk) == has_event, asset


@pytest.mark.slow
@settings(max_examples=3)
@given(st.lists(st.tuples(EDITS, CLICKS), min_size=4, max_size=4))
def test_after_any_edits_and_clicks_the_record_is_true_and_a_refresh_equals_a_fresh_build(tmp_path_factory, steps):
    deals, instance = made_up_deals(130, range(2017, 2021)), dg.DagsterInstance.ephemeral()
    home = home_of(tmp_path_factory.mktemp("edited"), deals=deals)
    nodes = build(home, "completion/published", instance=instance).ledger.nodes
    for (edit, year), (end, depth, *years) in steps:
        deals = edited(home, deals, edit, year)
        order = list(Pipeline(home, 2017).nodes)
        selected = sorted(
            upstream(nodes, [end]), key=lambda asset: (len(upstream(nodes, [asset])), order.index(asset))
        )[-depth:]
        before = contents(home, "warehouse", "published", "reports")
        first = next(iter(sorted(int(path.stem) for path in home.glob("warehouse/*/2???.parquet"))), 2017)
        result = materialise(home, *selected, years=[max(first, min(years)), max(first, *years)], instance=instance)
        assert result.success or "missing or out of date" in why(result)
        # Only an asset with an event has touched its files, and the record has only grown.
        after = contents(home, "warehouse", "published", "reports")
        built = {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}
        owned = [f"warehouse/{nodes[asset].folder}/" for asset in built]
        owned += ["reports/"] * ("site" in built) + ["published/"] * ("completion/published" in built)
        assert all(path.as_posix().startswith(tuple(owned)) for path, _ in before.items() ^ after.items())
        assert {item for item in before.items() if item[0].parts[0] == "published"} <= after.items()
        assert_dagster_knows_the_disk(home, nodes, instance)
    fresh = tmp_path_factory.mktemp("fresh")
    shutil.copytree(home / "raw", fresh / "raw")
    home_of(fresh, (home / "pipeline.toml").read_text())
    for each in (home, fresh):
        build(each, "completion/screen")
    for view in ("deals", "scores", "forecasts", "contributions", "screens"):
        pd.testing.assert_frame_equal(*(sql(each, f"FROM {view} ORDER BY ALL") for each in (home, fresh)))


def test_the_order_of_two_patterns_that_match_a_file_is_part_of_the_key(tmp_path):
    sections = ['[deals.files."*.csv"]\nunits.value_musd = 1\n', '[deals.files."deals*"]\nunits.value_musd = 10\n']
    for order, value in ((sections, 70), (sections[::-1], 7)):
        build(home_of(tmp_path, "".join(order), deals=made_up_deals(5).assign(value_musd=7)), "valid_deals")
        assert set(sql(tmp_path, "FROM deals").value_musd) == {value}


def test_a_deal_that_is_still_a_rumour_on_the_as_of_date_has_its_year(tmp_path):
    deals = made_up_deals(5)
    deals.loc[24, "rumoured_on"] = pd.Timestamp("2015-03-01")
    build(home_of(tmp_path, deals=deals), "rumour/examples", as_of=date(2019, 6, 30))
    assert sql(tmp_path, "SELECT year FROM examples").year.tolist() == [2015]


def test_only_new_and_changed_files_are_read_and_the_table_is_as_if_all_were(tmp_path, monkeypatch):
    def table(earlier=None, **section):
        read.clear()
        return raw.raw_table(tmp_path, listing(tmp_path), "deals", parse_settings({"deals": section}, "test"), earlier)

    read, read_file = [], raw.read_file
    monkeypatch.setattr(raw, "read_file", lambda *given, **more: read.append(given[1]) or read_file(*given, **more))
    deals = made_up_deals(4)
    for name, start in (("b.csv", 0), ("c.csv", 5), ("d.csv", 10)):
        deals[start : start + 5].to_csv(tmp_path / name, index=False)
    first = table()
    (tmp_path / "d.csv").rename(tmp_path / "a.csv")
    deals[5:9].to_csv(tmp_path / "c.csv", index=False)
    second = table(first)
    assert read == ["a.csv", "c.csv"] and encode(second) == encode(table())
    table(second, units={"value_musd": 10})
    assert read == ["a.csv", "b.csv", "c.csv"]
