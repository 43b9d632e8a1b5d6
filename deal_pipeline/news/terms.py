"""Headlines as the terms that the sentiment model weighs: words, and pairs of words."""

import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Marks a word whose usual sense is turned around by its neighbours.
REVERSED = "~"
NEGATION_REACH = (1, 2)
# As in "loss before tax narrows" and "cuts net loss".
BURDEN_REACH = (1, 2, 3, -1, -2)
_ENDINGS = ("", "s", "es", "d", "ed", "ing")


@cache
def word_list(name: str) -> list[str]:
    """A list from words.toml, with each word's regular forms."""
    words = tomllib.loads(files(__package__).joinpath("data/words.toml").read_text(encoding="utf-8"))[name].split()
    if name == "negations":
        return list(words)
    forms = {word + ending for word in words for ending in _ENDINGS}
    forms |= {word + word[-1] + ending for word in words for ending in ("ed", "ing")}
    forms |= {word[:-1] + "ing" for word in words if word.endswith("e")}
    forms |= {word[:-1] + ending for word in words if word.endswith("y") for ending in ("ies", "ied")}
    return sorted(forms)


def _follows(is_marked: NDArray[np.bool_], headline: NDArray[np.int64], reach: tuple[int, ...]) -> NDArray[np.bool_]:
    """Whether each word comes so many places after a marked word of its headline."""
    found = np.zeros(len(headline), bool)
    marked = np.flatnonzero(is_marked)
    for step in reach:
        places = (marked + step).clip(0, len(headline) - 1)
        found[places[(headline[places] == headline[marked]) & (places == marked + step)]] = True
    return found


def terms_of(headlines: pd.Series) -> tuple[pa.Array, NDArray[np.int64]]:
    """Every term of the headlines, and the place of the headline that each is from."""
    text = pc.ascii_lower(pa.table({"text": headlines})["text"].combine_chunks())
    lists = pc.ascii_split_whitespace(pc.replace_substring_regex(text, "[^a-z ]+", " "))
    words = lists.flatten().cast(pa.string())
    is_word = pc.greater(pc.binary_length(words), 1)
    words = words.filter(is_word)
    headline = pc.list_parent_indices(lists).filter(is_word).to_numpy()
    coded = words.dictionary_encode()

    def among(*names: str) -> NDArray[np.bool_]:
        listed = pa.array([word for name in names for word in word_list(name)])
        return np.asarray(np.asarray(pc.is_in(coded.dictionary, listed))[coded.indices.to_numpy()])

    is_direction = among("rises", "falls")
    is_reversed = is_direction & _follows(among("burdens"), headline, BURDEN_REACH)
    is_reversed ^= (is_direction | among("good", "bad")) & _follows(among("negations"), headline, NEGATION_REACH)
    singles = pc.binary_join_element_wise(pc.if_else(is_reversed, REVERSED, ""), words, "")
    is_pair = headline[1:] == headline[:-1]
    pairs = pc.binary_join_element_wise(words[:-1], words[1:], " ").filter(is_pair)
    return pa.concat_arrays([singles, pairs]), np.concatenate([headline, headline[1:][is_pair]])
