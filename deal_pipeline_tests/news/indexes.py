import gzip

PREAMBLE = """Description:           Master Index of EDGAR Dissemination Feed
Last Data Received:    March 31, 2020

CIK|Company Name|Form Type|Date Filed|Filename
--------------------------------------------------------------------------------
"""


def index_of(*filings):
    """An index as the SEC packs it, of filings such as `7|QUILL INC|DEFM14A|2020-01-06`."""
    lines = "".join(f"{filing}|edgar/data/{number}.txt\n" for number, filing in enumerate(filings))
    return gzip.compress((PREAMBLE + lines).encode("latin-1"), mtime=0)
