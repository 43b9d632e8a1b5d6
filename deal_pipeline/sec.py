"""Downloads the SEC's quarterly index of filings into a home."""

import gzip
import re
import time
import zlib
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import requests

from deal_pipeline.errors import PipelineError
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.warehouse.files import write_whole

FIRST_YEAR = 1993
DEFAULT_YEARS = 10
# The SEC allows ten requests a second.
PAUSE_SECONDS = 0.2
TIMEOUT_SECONDS = 60
# The waits before each further try, unless the server names its own.
RETRY_SECONDS = (1, 5, 20)
MAX_WAIT_SECONDS = 600
BUSY = (429, 500, 502, 503, 504)
# The index is made at night, so a quarter's last filings reach it after the quarter's end.
SETTLING_TIME = timedelta(days=3)
HEADER = b"CIK|Company Name|Form Type|Date Filed"
CONTACT = r"[ -~]*\S+@\S+\.\S+[ -~]*"


class Quarter(NamedTuple):
    year: int
    number: int

    @classmethod
    def of(cls, day: date) -> Quarter:
        return cls(day.year, (day.month + 2) // 3)

    def __str__(self) -> str:
        return f"{self.year}-QTR{self.number}"


def fetch_index(home: Path, contact: str, years: range | None, url: str, today: date) -> Iterator[str]:
    """Fetches each quarter that is absent or was still open when last fetched, and gives a line on each."""
    if not re.fullmatch(CONTACT, contact, re.ASCII) or not contact.isascii():
        raise PipelineError('the SEC wants a name and an email address in plain letters: "Ann Lee ann@example.com"')
    if is_simulated(home):
        raise PipelineError(f"{home} holds a simulated market, which is never mixed with real filings")
    years = years or range(today.year - DEFAULT_YEARS, today.year + 1)
    if not FIRST_YEAR <= years[0] <= years[-1] <= today.year:
        raise PipelineError(f"--years must lie between {FIRST_YEAR} and {today.year}")
    quarters = [Quarter(year, number) for year in years for number in (1, 2, 3, 4)]
    with requests.Session() as session:
        session.headers["User-Agent"] = contact
        for quarter in quarters:
            if quarter <= Quarter.of(today):
                is_open = quarter >= Quarter.of(today - SETTLING_TIME)
                yield f"{quarter}: {_update(home / 'raw' / 'events', quarter, is_open, session, url)}"


def _update(folder: Path, quarter: Quarter, is_open: bool, session: requests.Session, url: str) -> str:
    """Brings one quarter's file up to date, and says what was done."""
    path = folder / f"{quarter}-master.gz"
    # It stands beside a file that will grow, so that the file is fetched once more after its quarter's end.
    open_mark = folder / f".{quarter}.open"
    if path.exists() and not is_open and not open_mark.exists():
        return "already here"
    content = _download(session, f"{url.rstrip('/')}/{quarter.year}/QTR{quarter.number}/master.gz")
    if content is None:
        return "the SEC has no index of it, so its filings count as unknown"
    write_whole(open_mark, b"")
    write_whole(path, content)
    if not is_open:
        open_mark.unlink()
    return "fetched, and still open" if is_open else "fetched"


def _download(session: requests.Session, url: str) -> bytes | None:
    """A whole index, or None if the server has no such file. A busy server or a cut connection is tried again."""
    for wait in (*RETRY_SECONDS, 0):
        time.sleep(PAUSE_SECONDS)
        try:
            # The file is itself packed, and must not be unpacked on the way.
            answer = session.get(url, timeout=TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"})
            if answer.status_code == requests.codes.not_found:
                return None
            answer.raise_for_status()
            if HEADER in gzip.decompress(answer.content):
                return answer.content
            cause = "it is no index of filings"
        except requests.HTTPError as error:
            cause = f"the server answered {answer.status_code}"
            if answer.status_code not in BUSY:
                raise PipelineError(
                    f"{url}: {cause}. The SEC refuses a contact that it doubts, and for ten minutes anyone who asked "
                    "too often. What was fetched is kept"
                ) from error
            asked = answer.headers.get("Retry-After", "")
            wait = min(int(asked), MAX_WAIT_SECONDS) if wait and asked.isdigit() else wait
        except (OSError, EOFError, zlib.error) as error:
            cause = f"it did not arrive whole ({type(error).__name__})"
        time.sleep(wait)
    raise PipelineError(f"{url}: {cause}. What was fetched is kept: run this again to go on")
