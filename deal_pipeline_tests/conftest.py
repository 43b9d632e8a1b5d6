import os
import shutil

import pytest
from hypothesis import settings

from deal_pipeline_tests.homes import TODAY, command, home_of, made_up_deals, simulated_home

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    """A small simulated market after a default run. Tests that use it share one worker, and leave it as it is."""
    home = simulated_home(tmp_path_factory.mktemp("built") / "a home [1]")
    deals = home / "raw/deals/simulated-deals.csv"
    deals.write_text(
        deals.read_text()
        + f"X1,<script>alert(1)</script>,XSS,=SUM(A1),,pending,,{TODAY.year}-06-01\n"
        + f"X/2#,=SUM(A1),FRM,</script><img src=x>,,pending,,{TODAY.year}-06-02\n"
    )
    command("run", home, "--as-of", TODAY)
    return home


@pytest.fixture
def built_copy(built_home, tmp_path):
    return shutil.copytree(built_home, tmp_path / "copy")


@pytest.fixture(scope="session")
def _refreshed(tmp_path_factory):
    home = home_of(tmp_path_factory.mktemp("refreshed"), deals=made_up_deals(years=range(2018, 2021)))
    command("run", home, env=os.environ | {"PYTHONHASHSEED": "1"})
    return home


@pytest.fixture
def refreshed(_refreshed, tmp_path):
    """A home of made-up deals from 2018 to 2020 after a run, to change at will."""
    return shutil.copytree(_refreshed, tmp_path / "home")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "built_home" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("built_home"))
