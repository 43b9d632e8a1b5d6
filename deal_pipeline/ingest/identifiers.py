"""Identifiers as files write them, into and out of the one column that holds them."""

import pandas as pd

from deal_pipeline.schema.identifiers import FORMS, SEPARATOR

GVKEY_DIGITS = 6
CUSIP_ISSUER = 6
CUSIP_ISSUE = 8
# In these countries an ISIN is made from the CUSIP.
_CUSIP_IN_ISIN = r"^(?:US|CA)(\w{9})\d$"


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


def unpacked(identifiers: pd.Series) -> dict[str, pd.Series]:
    """The leading `identifier`, each kind, and a CUSIP's `issuer`. A `cusip` is the 8 characters of one security."""
    identifiers = identifiers.str.upper()
    labelled = identifiers.where(identifiers.str.contains(" ", regex=False))
    kinds = {kind: _found(labelled, rf"(?:^|{SEPARATOR}){kind.upper()} ([^;]+)") for kind in FORMS}
    # Only an ISIN shows its kind by its form.
    isin = kinds["isin"].fillna(_found(identifiers, rf"^({FORMS['isin']})(?:;|$)"))
    cusip = kinds["cusip"].fillna(_found(isin, _CUSIP_IN_ISIN))
    return kinds | {
        "identifier": leading(identifiers),
        "isin": isin,
        "cusip": cusip.str[:CUSIP_ISSUE].where(cusip.str.len() >= CUSIP_ISSUE),
        "issuer": cusip.str[:CUSIP_ISSUER],
    }


def _found(text: pd.Series, pattern: str) -> pd.Series:
    """The pattern's group, in the cells that have it."""
    if text.isna().all():
        return text
    # Arrow replaces in one call, where pandas would extract a cell at a time.
    group = text.str.replace(f"^.*?{pattern}.*$", r"\1 ", regex=True)
    return group.str[:-1].where(group != text)
