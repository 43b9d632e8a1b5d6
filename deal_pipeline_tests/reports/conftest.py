import pytest

from deal_pipeline_tests.browser import open_page


@pytest.fixture(scope="module")
def _page():
    with open_page() as page:
        yield page


@pytest.fixture
def page(_page):
    """A page that must end with no error and no request to another machine. A module's tests share one browser."""
    _page.errors.clear()
    _page.outside.clear()
    _page.set_viewport_size({"width": 1440, "height": 900})
    _page.emulate_media(media="null", color_scheme="light")
    yield _page
    assert (_page.errors, _page.outside) == ([], [])
