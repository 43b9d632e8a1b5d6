"""Which headlines are copies of one story."""

import pandas as pd

# A wire sends a story again under these labels.
_LABELS = r"^(?:(?:rpt|refile|corrected|correction|brief|update|wrapup|text|repeat|advisory|exclusive) ?\d* ?[-:] ?)+"
# The same words after a longer break are a new story, such as the next quarter's dividend.
COPIES_WITHIN = pd.Timedelta(days=3)


def is_copy(news: pd.DataFrame, company: pd.Series) -> pd.Series:
    """Whether each headline repeats an earlier one on its company. Later rows never change the answer."""
    words = news.headline.str.lower().str.replace(_LABELS, "", regex=True)
    for sign in " .,'\"-\u2019":
        words = words.str.replace(sign, "", regex=False)
    stories = pd.DataFrame(
        {
            "company": company.factorize()[0],
            "story": words.factorize()[0],
            "published_at": news.published_at,
            "is_unscored": news.score.isna(),
        }
    )
    repeated = stories[stories.duplicated(["company", "story"], keep=False)]
    # Of copies from one moment, the order of files and rows must not say which is kept.
    repeated = repeated.join(news[["headline", "score"]]).sort_values(
        ["published_at", "is_unscored", "headline", "score"]
    )
    since_last = repeated.groupby(["company", "story"]).published_at.diff()
    return (since_last <= COPIES_WITHIN).reindex(news.index, fill_value=False)
