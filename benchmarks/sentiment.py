"""Fits the headline scorer's weights on SEntFiN, or measures a scorer on two sets that it was not fitted on.

python benchmarks/sentiment.py LABELS_FOLDER [--fit] [--scorer NAME]
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, print_table
from scipy import sparse
from sklearn.linear_model import Ridge
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from deal_pipeline.news.scorers import sentiment_of
from deal_pipeline.news.terms import REVERSED, terms_of, word_list

SIGNS = {"positive": 1, "neutral": 0, "negative": -1}
DECISION = r"""['"](.+?)['"]: ['"](positive|neutral|negative)"""
# A list's weight is shared by all its words, so it is penalised less than one term's.
LIST_SCALE = 10
MIN_TERM_COUNT = 2
MIN_WEIGHT = 0.01


def sentfin(folder: Path) -> tuple[pd.Series, list[float]]:
    """Headlines without their companies' names, so that no weight remembers a company's fate, and their labels."""
    rows = pd.read_csv(folder / "sentfin.csv")
    headlines = []
    labels = []
    for title, decisions in zip(rows.Title, rows.Decisions, strict=True):
        found = re.findall(DECISION, decisions)
        for name, _ in found:
            title = title.replace(name, " ")
        headlines.append(title)
        labels.append(np.mean([SIGNS[label] for _, label in found]))
    return pd.Series(headlines), labels


def word_lists() -> pd.DataFrame:
    """Each term's value in VADER's lexicon, and in each of our lists."""
    lexicon = pd.Series(SentimentIntensityAnalyzer().lexicon)
    lists = {"vader": lexicon[lexicon.index.str.fullmatch("[a-z]{2,}")] / 2}
    for name in ("rises", "falls", "good", "bad"):
        words = pd.Series(1.0, word_list(name))
        lists[name] = pd.concat([words, -words.add_prefix(REVERSED)])
    return pd.DataFrame(lists).fillna(0)


def fit(folder: Path) -> None:
    """A ridge regression on terms and on word lists. Both are linear, so they fold into one weight a term."""
    headlines, labels = sentfin(folder)
    terms, place = terms_of(headlines)
    codes, vocabulary = pd.factorize(terms.to_pandas())
    counts = sparse.csr_array((np.bincount(place)[place] ** -0.5, (place, codes)), (len(headlines), len(vocabulary)))
    is_common = np.bincount(codes) >= MIN_TERM_COUNT
    lists = LIST_SCALE * word_lists()
    inputs = sparse.hstack([counts[:, is_common], counts @ lists.reindex(vocabulary).fillna(0).to_numpy()])
    fitted = Ridge(alpha=1, fit_intercept=False).fit(inputs, labels).coef_
    of_terms, of_lists = np.split(fitted, [is_common.sum()])
    weights = pd.Series(of_terms, vocabulary[is_common]).add(lists @ of_lists, fill_value=0).round(2)
    weights = weights[weights.abs() >= MIN_WEIGHT].rename("weight").rename_axis("term")
    weights.to_csv(ROOT / "deal_pipeline/news/data/weights.csv")


def measure(folder: Path, scorer: str | None) -> None:
    phrasebank = pd.read_csv(folder / "phrasebank.csv")
    fiqa = pd.read_csv(folder / "fiqa.csv")
    sets = {"PhraseBank": (phrasebank.text, phrasebank.label.map(SIGNS)), "FiQA": (fiqa.text, fiqa.score)}
    results = []
    for name, (texts, labels) in sets.items():
        started = time.process_time()
        scores = sentiment_of(texts, scorer)
        speed = len(texts) / (time.process_time() - started)
        spearman = scores.corr(labels, "spearman")
        results.append({"set": name, "Spearman": f"{spearman:.3f}", "texts a CPU second": f"{speed:,.0f}"})
    print_table(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--scorer")
    arguments = parser.parse_args()
    if arguments.fit:
        fit(arguments.labels)
    measure(arguments.labels, arguments.scorer)
