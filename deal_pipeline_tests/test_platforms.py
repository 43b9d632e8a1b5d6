"""What a fresh install needs, and what Windows does otherwise. Its refusals are imitated here."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from click.testing import CliRunner

from deal_pipeline import cli
from deal_pipeline.errors import as_typed

ROOT = Path(__file__).parents[1]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = {name: set(map(normalised, needs)) for name, needs in project["optional-dependencies"].items()}
    return set(map(normalised, project["dependencies"])), extras


def imported(folder):
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / folder).rglob("*.py"))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"deal_pipeline"}


def test_every_imported_library_is_declared():
    required, extras = declared()
    offered = required.union(*(needs for name, needs in extras.items() if name != "dev"))
    providers = packages_distributions()
    assert not [module for module in imported("deal_pipeline") if not offered & set(map(normalised, providers[module]))]


def test_every_declared_library_has_a_tested_version():
    required, extras = declared()
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert required.union(*extras.values()) - {"deal-pipeline"} <= {normalised(line) for line in lines if "==" in line}


def test_a_printed_command_is_quoted_for_the_platform(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert as_typed("run", r"C:\My deals", r"C:\deals") == r'run "C:\My deals" C:\deals'
    monkeypatch.setattr(sys, "platform", "darwin")
    assert as_typed("run", "/My deals") == "run '/My deals'"


def test_a_workbook_that_is_open_fails_no_run_and_is_written_by_the_next(refreshed, monkeypatch):
    def replace(path, target, replace=Path.replace):
        if target == workbook:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    (workbook,) = (refreshed / "reports").glob("*.xlsx")
    current = workbook.read_bytes()
    workbook.write_bytes(b"older")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        held = CliRunner().invoke(cli.commands, ["run", str(refreshed)], catch_exceptions=False)
    assert held.exit_code == 0 and f"{workbook.name} is open in another program" in held.stdout
    assert workbook.read_bytes() == b"older"
    freed = CliRunner().invoke(cli.commands, ["run", str(refreshed)], catch_exceptions=False)
    assert "is open in another" not in freed.stdout and workbook.read_bytes()[:2] == current[:2]
