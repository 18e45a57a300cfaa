"""Fits with scikit-learn the single-choice models that `selector train` fits, on as many folds of an ASlib scenario.

It leaves out the blend, the schedules, the models behind them, the folds by track and the bootstrap, all in the peer's
favour.
"""

import csv
import sys
from pathlib import Path

import numpy
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

LIMIT = 120


def rows(name: str) -> list[list[str]]:
    data = (Path(sys.argv[1]) / f"{name}.arff").read_text().split("@DATA\n")[1]
    return [row[2:] for row in csv.reader(data.splitlines(), quotechar="'", escapechar="\\")]


def main() -> None:
    features = numpy.log1p(numpy.array(rows("feature_values"), dtype=float))
    folds = numpy.array(rows("cv"), dtype=int).ravel()
    par2 = [float(seconds) if status == "ok" else 2 * LIMIT for _, seconds, status in rows("algorithm_runs")]
    costs = numpy.array(par2).reshape(len(features), -1)
    regrets = (costs - costs.min(axis=1, keepdims=True)) / LIMIT
    models = [Ridge(alpha=400), Ridge(alpha=4), DecisionTreeRegressor(max_depth=2), DecisionTreeRegressor(max_depth=4)]
    models += [RandomForestRegressor(100, min_samples_leaf=8, max_features=0.33, n_jobs=-1)]
    models += [ExtraTreesRegressor(100, min_samples_leaf=8, n_jobs=-1)]
    totals = numpy.zeros(len(models))
    for fold in set(folds):
        rest, held = numpy.flatnonzero(folds != fold), numpy.flatnonzero(folds == fold)
        for index, model in enumerate(models):
            for inner, scored in KFold(5, shuffle=True).split(rest):
                model.fit(features[rest[inner]], regrets[rest[inner]]).predict(features[rest[scored]])
            chosen = model.fit(features[rest], regrets[rest]).predict(features[held]).argmin(axis=1)
            totals[index] += costs[held, chosen].sum()
    single, virtual_best = costs.sum(axis=0).min(), costs.min(axis=1).sum()
    for model, total in zip(models, totals, strict=True):
        print(model, f"closes {(single - total) / (single - virtual_best):.3f}")


if __name__ == "__main__":
    main()
