"""One module a study. `plugins.py` names ours, and finds those that other packages add."""

import re
from collections.abc import Iterator, Mapping

from deal_pipeline.errors import PipelineError
from deal_pipeline.plugins import ADDED_STUDIES, OWN_STUDIES, STUDY_NAMES, load
from deal_pipeline.studies.study import Study

# A study's name also names its assets, its pages and its lists, so it cannot be that of any other.
RESERVED_NAMES = (
    *OWN_STUDIES,
    "files", "trials", "site", "raw", "tables", "reports",
    "index", "deal_sheet", "backtest", "record", "audit", "company", "deal",
)  # fmt: skip


def _added_study(name: str, path: str) -> Study:
    """The study that another package's entry point names."""
    if name in RESERVED_NAMES or name.startswith("compare_") or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise PipelineError(f"{path} cannot be the study {name!r}. Choose a new name, in lower case with no spaces")
    study = load(path)
    if not isinstance(study, Study) or study.name != name:
        raise PipelineError(f"{path} must be a Study with the name of its entry point, {name!r}")
    return study


class Registry(Mapping[str, Study]):
    """Every study by its name. Each is imported on first use, since an added study itself imports this package."""

    def __getitem__(self, name: str) -> Study:
        if name in ADDED_STUDIES:
            return _added_study(name, ADDED_STUDIES[name])
        if name not in OWN_STUDIES:
            raise KeyError(name)
        study: Study = load(f"{__name__}.{name}:STUDY")
        return study

    def __iter__(self) -> Iterator[str]:
        return iter(STUDY_NAMES)

    def __len__(self) -> int:
        return len(STUDY_NAMES)

    def about(self, table: str) -> list[str]:
        """The names of the studies that ask about a table's rows."""
        return [name for name, study in self.items() if study.table == table]


STUDIES = Registry()
