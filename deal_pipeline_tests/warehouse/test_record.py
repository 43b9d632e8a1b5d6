import pandas as pd
import pytest

from deal_pipeline.api import sql
from deal_pipeline.errors import PipelineError
from deal_pipeline.warehouse import record
from deal_pipeline.warehouse.files import listing
from deal_pipeline_tests.homes import command, home_of, made_up_deals


def forecasts(**chances):
    about = {
        "year": 2020,
        "name": "x",
        "as_of": pd.Timestamp("2020-01-01"),
        "was_open": True,
        "is_simulated": False,
        "is_backdated": False,
        "data_hash": "d",
        "model_version": "m",
    }
    return pd.DataFrame({"id": list(chances), "probability": list(chances.values()), **about})


def test_only_new_and_changed_forecasts_are_appended(tmp_path):
    assert record.publish(tmp_path, "s", forecasts(a=0.1, b=0.2)) == 2
    first = record.record_files(tmp_path)[0].read_bytes()
    later = forecasts(a=0.1, b=0.5, c=0.3)
    assert [record.publish(tmp_path, "s", later) for _ in range(2)] == [2, 0]
    assert record.record_files(tmp_path)[0].read_bytes() == first
    assert record.read_record(tmp_path)[["batch", "id"]].to_numpy().tolist() == [[1, "a"], [1, "b"], [2, "b"], [2, "c"]]
    assert record.change_since_last(tmp_path, "s", later).fillna(-1).tolist() == pytest.approx([0, 0.3, -1])


def test_a_replay_is_no_part_of_the_change_since_the_last_run(tmp_path):
    live = forecasts(a=0.1, b=0.3)
    for batch in (forecasts(a=0.1), forecasts(a=0.9).assign(is_backdated=True), live):
        record.publish(tmp_path, "s", batch)
    assert record.change_since_last(tmp_path, "s", live)[0] == 0


def test_format_1_as_users_have_it_stored_is_read_whole(tmp_path):
    stored = forecasts(a=0.1).assign(
        format_version=1, batch=1, published_at=pd.Timestamp("2020-02-01 06:00"), study="s"
    )
    (tmp_path / "published").mkdir()
    stored.to_parquet(tmp_path / "published/000001-s.parquet")
    assert record.read_record(tmp_path).to_dict("records") == stored.to_dict("records")


def test_a_damaged_or_newer_record_stops_the_run_and_is_left_alone(tmp_path):
    record.publish(tmp_path, "s", forecasts(a=0.1))
    path = record.record_files(tmp_path)[0]
    pd.read_parquet(path).assign(format_version=2).to_parquet(path)
    with pytest.raises(PipelineError, match="Upgrade"):
        record.publish(tmp_path, "s", forecasts(a=0.2))
    path.write_bytes(b"half")
    with pytest.raises(PipelineError, match="Restore it from a backup"):
        record.publish(tmp_path, "s", forecasts(a=0.2))
    assert record.record_files(tmp_path) == [path] and path.read_bytes() == b"half"


def test_a_retraction_deletes_nothing_and_lets_a_forecast_be_published_again(tmp_path):
    record.publish(tmp_path, "s", forecasts(a=0.1))
    before = record.record_files(tmp_path)[0].read_bytes()
    command("retract", home_of(tmp_path, deals=made_up_deals(1)), 1, "--why", "wrong file")
    assert record.publish(tmp_path, "s", forecasts(a=0.1)) == 1
    assert record.record_files(tmp_path)[0].read_bytes() == before
    assert sql(tmp_path, "SELECT is_retracted FROM published ORDER BY batch").is_retracted.tolist() == [True, False]
    assert sql(tmp_path, "FROM retractions").why.tolist() == ["wrong file"]
    for batch, cause in ((1, "already retracted"), (3, "no batch 3")):
        with pytest.raises(PipelineError, match=cause):
            record.retract(tmp_path, batch, "again")


@pytest.mark.parametrize("lost", [0, 1], ids=["an early one", "the newest"])
def test_a_missing_batch_is_noticed_until_it_is_retracted(lost, tmp_path):
    for chance in (0.1, 0.2):
        record.publish(tmp_path, "s", forecasts(a=chance))
    record.require_whole(tmp_path)
    record.record_files(tmp_path)[lost].unlink()
    with pytest.raises(PipelineError, match=f"lacks batch {lost + 1}"):
        record.require_whole(tmp_path)
    record.retract(tmp_path, lost + 1, "lost")
    record.require_whole(tmp_path)
    record.publish(tmp_path, "s", forecasts(a=0.3))
    assert record.read_record(tmp_path).batch.max() == 3


def test_a_damaged_note_of_the_last_batch_is_named(tmp_path):
    record.publish(tmp_path, "s", forecasts(a=0.1))
    (tmp_path / record.LAST_BATCH).write_text("?")
    with pytest.raises(PipelineError, match=r"_last-batch\.txt is damaged"):
        record.require_whole(tmp_path)


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO '{batch}'",
        "WITH written AS (COPY (SELECT 1) TO '{batch}') FROM written",
        "EXPORT DATABASE '{home}/export'",
        "ATTACH '{home}/new.db'",
        "FROM read_text('{outside}')",
        "SET enable_external_access = true; FROM read_text('{outside}')",
    ],
)
def test_sql_writes_nothing_and_reads_nothing_outside_the_home(query, tmp_path):
    record.publish(home := home_of(tmp_path / "home", deals=made_up_deals(1)), "s", forecasts(a=0.1))
    (outside := tmp_path / "private.txt").write_text("private")
    before = listing(tmp_path)
    with pytest.raises(PipelineError, match=r"opens no file|locked"):
        sql(home, query.format(home=home, batch=record.record_files(home)[0], outside=outside))
    assert listing(tmp_path) == before and len(sql(home, "PIVOT published ON year USING count(*) GROUP BY study")) == 1
