"""When two spellings are one company's name."""

import re
import unicodedata
from functools import lru_cache

_ACCENTS_AND_STOPS = re.compile(r"[\u0300-\u036f.]")
_ASIDES = re.compile(r"\(.*?\)|/\s*[a-z ]*$|\s-\s.*|\b(?:class|cl) [a-c]$")
_LEGAL_FORMS = re.compile(
    r"\b(?:the|inc|incorporated|corp|corporation|co|cos|company|companies|ltd|limited|llc|lp|llp|plc|sa|nv|ag|se"
    r"|holdings?|group|and)\b"
)
_NOBODY = re.compile(
    r"(?:undisclosed|unnamed|unknown|mboteam|mbiteam).*|(?:private)?investors?|management|shareholders|creditors"
    r"|consortium|employees|bondholders|jointventure|"
)


@lru_cache(maxsize=500_000)
def name_key(name: str) -> str | None:
    """A name without case, accents, punctuation, legal form or notes such as (OLD). None for a placeholder."""
    text = _ASIDES.sub(" ", _ACCENTS_AND_STOPS.sub("", unicodedata.normalize("NFKD", name.casefold())))
    key = re.sub(r"[\W_]", "", _LEGAL_FORMS.sub(" ", text))
    return None if _NOBODY.fullmatch(key) else key
