import re
import tomllib
from pathlib import Path

import pytest

from deal_pipeline.reference import reference
from deal_pipeline.schema.dictionary import dictionary
from deal_pipeline.settings import parse_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_data_dictionary_is_up_to_date():
    assert (ROOT / "docs/dictionary.md").read_text(encoding="utf-8") == dictionary(), "run: make dictionary"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_in_the_docs_are_valid_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        parse_settings(tomllib.loads(block), page.name)
    assert all((page.parent / target).exists() for target in re.findall(r"\]\(([^)#:]+)[)#]", text))


def test_the_list_of_features_and_views_is_up_to_date(built_home):
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == reference(built_home), "run: make reference"
