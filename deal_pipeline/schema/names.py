"""When two spellings are one company's name."""

import re
import unicodedata
from functools import lru_cache

NO_BIDDER_YET = "potential|seeking"

_ACCENTS_AND_STOPS = re.compile(r"[\u0300-\u036f.]")
_ASIDES = re.compile(
    r"\(.*?\)|[/\\]\s*[a-z ]*[/\\]?\s*$|\s-\s.*|\b(?:class|cl) [a-c]$"
    r"|\b(?:class [a-c] )?(?:common (?:stock|shares?|units)|ordinary shares?)\s*$"
)
_LEGAL_FORMS = re.compile(
    r"\b(?:the|inc|incorporated|corp|corporation|co|cos|company|companies|ltd|limited|llc|lp|llp|plc|sa|nv|ag|se"
    r"|holdings?|group|and)\b"
)
# These say nothing of who it is.
_PLACEHOLDER = re.compile(
    r"(?:undisclosed|unnamed|unknown|unidentified|unspecified).*|not(?:disclosed|available|applicable)|tb[ad]"
    rf"|(?:{NO_BIDDER_YET}|multiple|various|private|individual|institutional)"
    r"(?:investor|buyer|bidder|acquir[eo]r|purchaser)s?|investors?|consortium|various"
)
# These say what kind of party it is, and still name no one party.
_GENERIC = re.compile(r"mb[oi]team.*|management|shareholders|creditors|employees|bondholders|jointventure|newco|")


def _letters(name: str) -> str:
    text = _ASIDES.sub(" ", _ACCENTS_AND_STOPS.sub("", unicodedata.normalize("NFKD", name.casefold())))
    return re.sub(r"[\W_]", "", _LEGAL_FORMS.sub(" ", text))


def is_placeholder(name: str) -> bool:
    """Whether a vendor wrote this for want of a name, as with Potential Buyer."""
    return bool(_PLACEHOLDER.fullmatch(_letters(name)))


@lru_cache(maxsize=500_000)
def name_key(name: str) -> str | None:
    """A name without case, accents, punctuation, legal form or notes such as (OLD). None if it names no one party."""
    key = _letters(name)
    return None if _PLACEHOLDER.fullmatch(key) or _GENERIC.fullmatch(key) else key
