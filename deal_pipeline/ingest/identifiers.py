"""Identifiers as files write them, into and out of the one column that holds them."""

import re
from typing import NamedTuple

import pandas as pd

from deal_pipeline.schema.identifiers import FORMS, SEPARATOR

GVKEY_DIGITS = 6
CUSIP_ISSUER = 6
CUSIP_ISSUE = 8
# In these countries an ISIN is made from the CUSIP.
_CUSIP_IN_ISIN = re.compile(r"(?:US|CA)(\w{9})\d$")
_BARE_ISIN = re.compile(rf"({FORMS['isin']})(?:;|$)")


def parse_identifiers(text: pd.Series, kind: str, pad: int) -> pd.Series:
    """Identifiers in one spelling, with the zeros that a spreadsheet drops. One of another form is missing."""
    text = text.str.upper().str.replace(r"[\s,-]", "", regex=True)
    text = text.str.replace(r"^(\d{1,3})\.(\d{3})$", r"\1\2", regex=True)
    if kind in ("permno", "cik"):
        text = text.str.replace(r"^0+(\d)", r"\1", regex=True)
    text = text.mask(text.str.isdigit(), text.str.zfill(GVKEY_DIGITS if kind == "gvkey" else pad))
    return text.where(text.str.fullmatch(FORMS[kind]))


def packed(own: pd.Series, parts: dict[str, pd.Series]) -> pd.Series:
    """Each row's own identifier, then those of each kind. `parts` are by their columns' names."""
    if not parts:
        return own
    rows = pd.DataFrame({"": own, **parts})
    # A long table repeats few companies, so each is written once.
    spelling = rows.groupby(list(rows), dropna=False, sort=False).ngroup()
    distinct = rows[~spelling.duplicated()]
    written = distinct[""]
    for name in parts:
        part = name.rpartition("_")[2].upper() + " " + distinct[name]
        written = (written + SEPARATOR + part).fillna(written).fillna(part)
    return written.take(spelling).set_axis(own.index)


def leading(identifiers: pd.Series) -> pd.Series:
    """The first of each row's identifiers, which is the one that lasts longest."""
    if not pd.Series(identifiers.unique(), dtype="str").str.contains(SEPARATOR, regex=False).any():
        return identifiers
    places, distinct = pd.factorize(identifiers, use_na_sentinel=False)
    first = pd.Series(distinct, dtype="str").str.replace(f"{SEPARATOR}.*", "", regex=True)
    return first.take(places).set_axis(identifiers.index)


class Identifiers(NamedTuple):
    permno: str | None
    gvkey: str | None
    cik: str | None
    isin: str | None
    # The 8 characters of one security.
    cusip: str | None
    # The first of them, as written.
    identifier: str | None
    # The 6 characters of a CUSIP that all of a company's securities share.
    issuer: str | None


def unpacked(cell: str | None) -> Identifiers:
    """Each kind of identifier in a cell that `packed` has written."""
    parts = cell.upper().split(SEPARATOR) if cell else []
    labelled = {kind.lower(): value for kind, _, value in (part.partition(" ") for part in reversed(parts))}
    kinds = {kind: labelled.get(kind) or None for kind in FORMS}
    first = parts[0] if parts else None
    # Only an ISIN shows its kind by its form.
    isin = kinds["isin"] or _found(_BARE_ISIN, first)
    cusip = kinds["cusip"] or _found(_CUSIP_IN_ISIN, isin)
    return Identifiers(
        permno=kinds["permno"],
        gvkey=kinds["gvkey"],
        cik=kinds["cik"],
        isin=isin,
        cusip=cusip[:CUSIP_ISSUE] if cusip and len(cusip) >= CUSIP_ISSUE else None,
        identifier=first,
        issuer=cusip and cusip[:CUSIP_ISSUER],
    )


def _found(pattern: re.Pattern[str], text: str | None) -> str | None:
    """The pattern's group, if the text starts with the pattern."""
    match = pattern.match(text or "")
    return match[1] if match else None
