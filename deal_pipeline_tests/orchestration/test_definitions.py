import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

import deal_pipeline
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.jobs import Pipeline, definitions
from deal_pipeline.orchestration.site_assets import SERVES_REPORTS
from deal_pipeline.warehouse import versions
from deal_pipeline_tests.homes import home_of, made_up_deals, stored_forecasts
from deal_pipeline_tests.orchestration.runs import QUIET, built_years, materialise

PACKAGE = Path(deal_pipeline.__file__).parent
REACHES = {"TimeWindowPartitionMapping": "(and earlier)", "AllPartitionMapping": "(all)"}


@pytest.fixture
def home(tmp_path):
    return home_of(tmp_path, deals=made_up_deals())


def lineage(home):
    def line(spec):
        deps = (
            dep.asset_key.to_user_string() + REACHES.get(type(dep.partition_mapping).__name__, "") for dep in spec.deps
        )
        return f"{spec.key.to_user_string()} <- {', '.join(sorted(deps))}".strip()

    return sorted(map(line, definitions(home).resolve_all_asset_specs()))


def test_the_lineage_graph_is_as_recorded(home):
    assert lineage(home) == Path(__file__).with_name("lineage.txt").read_text().splitlines()
    assert all(
        spec.description and spec.group_name != "default" for spec in definitions(home).resolve_all_asset_specs()
    )


def test_only_dagster_s_public_modules_are_imported():
    assert not [
        path for path in PACKAGE.rglob("*.py") if re.search(r"dagster\w*\._|dagster_webserver", path.read_text())
    ]


def test_tables_have_column_schemas_and_lineage(home):
    metadata = definitions(home).resolve_assets_def("company_ratios").metadata_by_key[dg.AssetKey("company_ratios")]
    sources = metadata["dagster/column_lineage"].deps_by_column["current_ratio"]
    assert {each.column_name for each in sources} == {"current_assets_musd", "current_liabilities_musd"}
    assert "current_ratio" in [column.name for column in metadata["dagster/column_schema"].columns]


def test_each_year_has_metadata_that_plots(built_home):
    with open_instance(built_home) as instance:
        records = instance.fetch_materializations(dg.AssetKey(["completion", "forecasts"]), 50).records
    by_year = {record.partition_key: record.asset_materialization.metadata for record in records}
    assert all(0 < by_year["2023"][name].value < 1 for name in ("base_rate", "roc_auc", "brier"))
    assert by_year["2023"]["rows"].value > 200 and "a forecast needs" in by_year["2020"]["reason"].value


def test_partitions_start_with_the_data_and_a_built_market_lacks_none_and_shows_no_drift(built_home):
    defs = definitions(built_home)
    assert defs.resolve_job_def("refresh").partitions_def.get_first_partition_key() == "2019"
    with open_instance(built_home) as instance:
        for spec in (spec for spec in defs.resolve_all_asset_specs() if spec.partitions_def):
            assert built_years(instance, spec.key.to_user_string()) == list(range(2019, 2025))
        check = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(dg.AssetKey(["takeover", "drift"]), "no_drift")
        )
    assert check.evaluation.passed


@pytest.mark.parametrize(
    ("edited", "rebuilt", "kept"),
    [
        ("reports/templates/style.css", "completion/report", "completion/(?!report)|valid_|raw_"),
        ("trading/backtest.py", "completion/backtest", ".*/(models|forecasts|explanations)"),
        ("learning/trees.py", "completion/models", "valid_|raw_|company_ratios"),
        ("ingest/layouts/zephyr.toml", "raw_deals", "peer_percentiles"),
    ],
)
def test_an_edit_outdates_only_the_assets_that_run_that_code(edited, rebuilt, kept, home, monkeypatch):
    def code_versions():
        versions.code_version.cache_clear()
        return {name: node.code_version for name, node in Pipeline(home, 2016).nodes.items()}

    with monkeypatch.context() as patch:
        unedited = versions._hash
        patch.setattr(versions, "_hash", lambda file: "edited" if file == PACKAGE / edited else unedited(file))
        after = code_versions()
    changed = [name for name, version in code_versions().items() if version != after[name]]
    assert rebuilt in changed and not [name for name in changed if re.match(kept, name)]


def test_the_package_imports_itself_only_in_the_form_that_code_versions_follow():
    other_forms = re.compile(r"^\s*(import deal_pipeline|from \.)", re.MULTILINE)
    assert not [path for path in PACKAGE.rglob("*.py") if other_forms.search(path.read_text())]


def test_the_manual_s_own_asset_loads_forecasts_and_a_stale_one_is_refused(refreshed):
    manual = (PACKAGE.parent / "docs/operations.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace('"data"', repr(str(refreshed))), names := {})
    defs, stored = names["defs"], stored_forecasts(refreshed)
    job = defs.resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(QUIET, asset_selection=[dg.AssetKey("riskiest_deals")])
    assert result.output_for_node("riskiest_deals").id.tolist() == stored.nlargest(10, "probability").id.tolist()
    key = ["completion", "forecasts"]
    assert len(defs.load_asset_value(key, python_type=pd.DataFrame)) == len(stored) == 300
    assert set(defs.load_asset_value(key, partition_key="2020").year) == {2020}
    assert len(defs.load_asset_value(["completion", "metrics"])) > 0
    home_of(refreshed, deals=made_up_deals(years=range(2018, 2021), seed=1))
    with pytest.raises(dg.Failure, match="raw_deals"):
        defs.load_asset_value(key)


def first_partition(home):
    return definitions(home).resolve_job_def("refresh").partitions_def.get_first_partition_key()


def test_a_run_s_process_accepts_every_year_that_its_code_server_offers(home):
    assert first_partition(home) == "1990"
    assert materialise(home, "raw_deals").success
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        assert worker.submit(first_partition, home).result() == "1990"
    assert first_partition(home) == "2016"


def test_the_site_links_to_the_report_only_where_that_is_served(home, monkeypatch):
    def metadata():
        return definitions(home).resolve_assets_def("site").metadata_by_key[dg.AssetKey("site")]

    assert "report" not in metadata()
    monkeypatch.setenv(SERVES_REPORTS, "1")
    assert metadata()["report"].url == "/reports/index.html"
