"""Hashes of code, so that a result is reused only by the code and the libraries that made it."""

import re
import sys
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

from deal_pipeline.warehouse.files import data_files, digest, file_digest

PACKAGE = Path(__file__).parents[1]
# The modules that read data files of the package, and where those are.
DATA = {
    "news/terms.py": "news/data",
    "news/signals.py": "news/data",
    "ingest/layout.py": "ingest/layouts",
    "reports/pages.py": "reports/templates",
}
# The package imports itself in this one form. It gives the module, and the names that may be modules of it.
IMPORT = re.compile(r"^\s*from deal_pipeline([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _libraries() -> str:
    needs = [need for need in requires("deal-pipeline") or [] if ";" not in need]
    names = [re.split("[<>=]", need)[0] for need in needs]
    xgboost = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    return digest(sys.version_info[:2], [version(name) for name in [*names, xgboost]])


def _source_of(module: str) -> Path | None:
    """The file of a module, which is named without the package: `.training.folds`."""
    path = PACKAGE.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@cache
def _imports(source: Path) -> set[Path]:
    """The package's files that a source file imports."""
    modules = []
    for module, names in IMPORT.findall(source.read_text(encoding="utf-8")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return {file for module in modules if (file := _source_of(module))}


@cache
def _hash(file: Path) -> str | None:
    return file_digest(file)


@cache
def code_version(*modules: str) -> str:
    """A hash of some modules, of all that they import from this package, and of the libraries' versions."""
    waiting = {source for module in modules if (source := _source_of(module.removeprefix("deal_pipeline")))}
    sources: set[Path] = set()
    while waiting:
        sources |= waiting
        waiting = {file for source in waiting for file in _imports(source)} - sources
    data = {
        file for reader, folder in DATA.items() if PACKAGE / reader in sources for file in data_files(PACKAGE / folder)
    }
    return digest(_libraries(), [_hash(file) for file in sorted(sources | data)])[:12]


def package_version() -> str:
    """A hash of every file of this package, and of the libraries' versions."""
    return digest(_libraries(), [_hash(file) for file in data_files(PACKAGE) if "__pycache__" not in file.parts])
