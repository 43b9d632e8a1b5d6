import pandas as pd
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.simulation.market import SIZES, Size, simulate
from deal_pipeline_tests.homes import TODAY, build, simulated_home

TINY = Size(50, 20, 2)


def test_the_market_has_the_papers_rates_and_ends_on_the_as_of_date():
    tables = simulate(SIZES["demo"], today := pd.Timestamp(TODAY))
    statuses = tables["deals"].status.value_counts()
    assert statuses["failed"] / (statuses["failed"] + statuses["completed"]) == pytest.approx(0.2, abs=0.03)
    assert 0.03 < tables["truth"].query("study == 'activism'").probability.mean() < 0.04
    assert (
        max(
            rows.select_dtypes("datetime").max().max()
            for name, rows in tables.items()
            if name not in ("companies", "truth")
        )
        <= today
    )
    assert tables["deals"].query("status == 'rumoured'")[["bidder_name", "value_musd"]].isna().all(axis=None)


def test_a_seed_gives_one_market():
    first, again, other = (simulate(TINY, pd.Timestamp(TODAY), seed)["deals"] for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize("name", ["mine.csv", "simulated-deals.csv"])
def test_the_demo_can_be_repeated_but_never_touches_a_user_s_file(name, tmp_path):
    simulated_home(simulated_home(tmp_path, TINY), TINY, seed=1)
    assert is_simulated(tmp_path)
    (path := tmp_path / "raw/deals" / name).write_text("mine")
    with pytest.raises(PipelineError, match=name):
        simulated_home(tmp_path, TINY)
    assert path.read_text() == "mine"


def test_a_mixed_home_is_refused(tmp_path):
    (simulated_home(tmp_path, TINY) / "raw/deals/mine.csv").write_text("mine")
    with pytest.raises(PipelineError, match="mixes simulated files with real ones"):
        build(tmp_path, "raw_campaigns")
