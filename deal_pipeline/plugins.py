"""Code that is named by its import path: the studies, and the steps that a user's recipes name.

This module imports nothing heavy, so the command line can list the studies at once.
"""

import hashlib
import re
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from deal_pipeline.errors import PipelineError

OWN_STUDIES = ("completion", "rumour", "activism", "takeover")
# Other packages add theirs as entry points of this group.
ADDED_STUDIES = dict(sorted((point.name, point.value) for point in entry_points(group="deal_pipeline.studies")))
STUDY_NAMES = (*OWN_STUDIES, *ADDED_STUDIES)
# Its one group is the top-level package.
IMPORT_PATH = re.compile(r"([A-Za-z]\w*)(?:\.\w+)*:[A-Za-z_][\w.]*")


def load(path: str) -> Any:
    """The object at an import path, such as `sklearn.naive_bayes:GaussianNB`."""
    try:
        return resolve_name(path)
    except ImportError as error:
        raise PipelineError(f"cannot import {path}: {error}. Install it, or put its folder on PYTHONPATH") from error
    except (AttributeError, SyntaxError) as error:
        raise PipelineError(f"cannot import {path}: {error}") from error


def named_code_version(text: str) -> str:
    """A hash of the source of each package that an import path in the text names. It is empty if none does."""
    return "".join(_package_version(package) for package in sorted(set(IMPORT_PATH.findall(text))))


@cache
def _package_version(package: str) -> str:
    """A hash of a top-level module, or of all the modules of a package. Nothing is imported."""
    spec = find_spec(package)
    if spec is None:
        return ""
    folders = spec.submodule_search_locations or []
    sources = [file for folder in folders for file in Path(folder).rglob("*.py")] or [Path(spec.origin or "")]
    contents = (source.read_bytes() for source in sorted(sources) if source.is_file())
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:24]
