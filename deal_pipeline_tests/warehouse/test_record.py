import pandas as pd
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.warehouse import record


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
