"""Loads an ASlib scenario with liac-arff and PyYAML, checks that its files agree, and prints a summary."""

import sys
from collections import Counter
from pathlib import Path

import arff
import yaml

folder = Path(sys.argv[1])
description = yaml.safe_load((folder / "description.txt").read_text())
files = {path.stem: arff.loads(path.read_text()) for path in folder.glob("*.arff")}
assert set(files) == {"algorithm_runs", "feature_values", "feature_runstatus", "feature_costs", "cv"}

instances = {row[0] for row in files["cv"]["data"]}
assert all({row[0] for row in file["data"]} == instances for file in files.values())
assert [name for name, _ in files["feature_values"]["attributes"][2:]] == description["features_deterministic"]

par2 = Counter()
for _, _, solver, seconds, status in files["algorithm_runs"]["data"]:
    par2[solver] += seconds if status == "ok" else 2 * description["algorithm_cutoff_time"]
assert set(par2) == set(description["metainfo_algorithms"])
folds = {row[2] for row in files["cv"]["data"]}
print(f"{len(instances)} instances, {len(par2)} solvers, {len(folds)} folds, best PAR-2 {min(par2.values())}")
