"""Column schemas and column lineage, for the UI."""

from typing import Any

import dagster as dg
import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.features.percentiles import PERCENTILES
from deal_pipeline.features.ratios import IDENTITY, RATIOS, company_ratios
from deal_pipeline.schema import COMPANIES, Kind, Table
from deal_pipeline.studies.study import Study
from deal_pipeline.warehouse.views import VIEWS

Sources = dict[str, list[tuple[str, str]]]


def _described(columns: list[dg.TableColumn], sources: Sources) -> dict[str, Any]:
    deps = {
        name: [dg.TableColumnDep(dg.AssetKey.from_user_string(asset), column) for asset, column in each]
        for name, each in sources.items()
        if each
    }
    return {"dagster/column_schema": dg.TableSchema(columns)} | (
        {"dagster/column_lineage": dg.TableColumnLineage(deps)} if deps else {}
    )


def _features(catalogue: Catalogue) -> list[dg.TableColumn]:
    return [dg.TableColumn(name, "feature", f"{each.theme}: {each.label}") for name, each in catalogue.items()]


def of_table(table: Table, source: str | None = None) -> dict[str, Any]:
    columns = [
        dg.TableColumn(each.name, each.kind.value, f"{each.description}. Known at: {each.known}")
        for each in table.columns
    ]
    return _described(columns, {name: [(source, name)] for name in table.names} if source else {})


def of_ratios() -> dict[str, Any]:
    """The lineage is found by trying: row i of a made-up table lacks input i, and row 0 lacks none."""
    inputs = [column.name for column in COMPANIES.columns if column.kind in (Kind.NUMBER, Kind.FLAG)] + ["listed_on"]
    lacks = pd.DataFrame(np.eye(len(inputs) + 1, len(inputs), -1, bool), columns=inputs)
    values = {
        name: pd.Timestamp(2000, 1, 1) if COMPANIES[name].kind is Kind.DATE else place + 2.0
        for place, name in enumerate(inputs)
    }
    made_up = (
        pd.DataFrame(values, lacks.index).mask(lacks).assign(year=2001, ticker=[f"{row:03}" for row in lacks.index])
    )
    made_up = made_up.reindex(columns=COMPANIES.names).astype(COMPANIES.dtypes)
    ratios = company_ratios(made_up, made_up.assign(year=2000), [])[list(RATIOS)]
    changed = (ratios != ratios.iloc[0])[1:].set_axis(inputs)
    sources = {name: [name] for name in IDENTITY} | {name: list(changed.index[changed[name]]) for name in RATIOS}
    return _described(
        _features(RATIOS), {name: [("valid_companies", each) for each in used] for name, used in sources.items()}
    )


def of_percentiles() -> dict[str, Any]:
    return _described(
        _features(PERCENTILES), {name: [("company_ratios", str(each.ratio))] for name, each in PERCENTILES.items()}
    )


def of_stage(study: Study, stage: str) -> dict[str, Any]:
    if stage == "examples":
        names = {"valid_deals": VIEWS["deals"].types} | study.kind.ready_made_features()
        return _described(
            _features(study.catalogue),
            {name: [(asset, name) for asset, held in names.items() if name in held] for name in study.catalogue},
        )
    views = [view for view in VIEWS.values() if f"/{stage}/" in view.files]
    if not views or stage == "split":
        return {}
    columns = [dg.TableColumn(name, kind) for name, kind in views[0].types.items()]
    forecast = {"probability": [(f"{study.name}/scores", "score")], "outcome": [(f"{study.name}/examples", "outcome")]}
    return _described(columns, forecast if stage == "forecasts" else {})
