"""How well each imputer recovers real cells that were hidden from it, in a year that it was not fitted on."""

import argparse
from pathlib import Path

import numpy as np
from common import activism_examples, grid_plan, print_table

from deal_pipeline.learning.frames import Kinds, Scaler, matrix
from deal_pipeline.learning.registry import make_step
from deal_pipeline.training.folds import split
from deal_pipeline.training.recipes import inputs_of

YEAR, HIDDEN_SHARE = 2021, 0.1

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the US market's home; it is copied, not changed")
    plan = grid_plan()
    fold = split(plan, activism_examples(parser.parse_args().home, "imputers"), YEAR)
    columns = fold.columns
    training = fold.labelled_features
    test = fold.features
    numbers = Kinds.of(training[columns]).numbers
    hidden = test[numbers].notna() & (np.random.default_rng(0).random((len(test), len(numbers))) < HIDDEN_SHARE)
    masked, scaler, rows = test.assign(**test[numbers].mask(hidden)), Scaler(matrix(training, numbers)), []
    for name in ("mean", "knn", "mice", "gain"):
        grouped, row = plan.resolved_recipes[f"{name} / none / logit"], {"imputer": name}
        for how, recipe in (
            ("within categories", grouped),
            ("all columns", grouped.model_copy(update={"imputer": {"name": name}})),
        ):
            imputer = make_step("imputer", recipe.imputer).fit(inputs_of(training, columns, recipe))
            filled = imputer.transform(inputs_of(masked, columns, recipe))
            errors = scaler.scale(matrix(filled, numbers)) - scaler.scale(matrix(test, numbers))
            row[how] = f"{np.sqrt(np.mean(errors[hidden] ** 2)):.2f}"
        rows.append(row)
    print("Root mean squared error, in standard deviations")
    print_table(rows)
