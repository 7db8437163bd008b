"""Record what R, Weka and shap give on the cases, so that the tests need none of them.

python -m tests.trainer.reference.record r [COAL.csv]     needs r-cran-earth, r-cran-lmtest and r-cran-car
python -m tests.trainer.reference.record weka [COAL.csv]  needs Debian's weka
python -m tests.trainer.reference.record shap             needs shap and xgboost
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.trainer.reference import cases

WEKA = ["java", "-cp", "/usr/share/java/weka.jar"]


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def record_r(tables, folder):
    def ask(task, x, y):
        np.savetxt(folder / "table.csv", np.column_stack([x, y, cases.fold_of(len(y))]), delimiter=",")
        lines = run("Rscript", cases.HERE / "record.R", task, folder / "table.csv").splitlines()
        return {name: [float(value) for value in values] for name, *values in map(str.split, lines)}

    return {
        "versions": run("Rscript", cases.HERE / "record.R", "versions").strip(),
        "mars_rmse": {name: ask("mars", *table)["rmse"][0] for name, table in tables.items()},
        "regression": {name: ask("regression", *make()) for name, make in cases.REGRESSIONS.items()},
    }


def record_weka(tables, folder):
    def write_arff(name, table):
        columns = "".join(f"@attribute v{column} numeric\n" for column in range(table.shape[1]))
        np.savetxt(folder / name, table, "%.10g", ",", header=f"@relation case\n{columns}@data", comments="")
        return folder / name

    def rmse(x, y):
        table, squared = np.column_stack([x, y]), 0.0
        for fold in range(cases.FOLDS):
            held = cases.fold_of(len(y)) == fold
            files = "-t", write_arff("fit.arff", table[~held]), "-T", write_arff("held.arff", table[held])
            printed = run(*WEKA, "weka.classifiers.trees.M5P", *files, "-v", "-o")
            squared += held.sum() * float(re.findall(r"Root mean squared error\s+(\S+)", printed)[-1]) ** 2
        return (squared / len(y)) ** 0.5

    return {
        "versions": f"Weka {run(*WEKA, 'weka.core.Version').split()[0]}",
        "m5_rmse": {name: rmse(*table) for name, table in tables.items()},
    }


def record_shap(tables, folder):
    import shap
    import xgboost

    terms, rows, background = cases.explained()
    values = {
        kind: shap.ExactExplainer(term.evaluate, background)(rows).values.tolist()
        for kind, term in terms.items()
    }
    x, y = tables["biomass"]
    x = x.astype(np.float32)
    booster = xgboost.train({"max_depth": 4}, xgboost.DMatrix(x, y), 10)
    booster.save_model(cases.HERE / "biomass-trees.json")
    explainer = shap.TreeExplainer(booster, x[8:58], feature_perturbation="interventional")
    return {
        "versions": f"shap {shap.__version__}, xgboost {xgboost.__version__}",
        "exact_explainer": values,
        "tree_explainer": explainer.shap_values(x[:8]).tolist(),
    }


if __name__ == "__main__":
    program, *coal = sys.argv[1:]
    tables = {name: make() for name, make in cases.TABLES.items()}
    if coal:
        tables["coal"] = cases.read_columns(Path(coal[0]), "CHNS")
    with tempfile.TemporaryDirectory() as scratch:
        result = {"r": record_r, "weka": record_weka, "shap": record_shap}[program](tables, Path(scratch))
    text = re.sub(r"\[[^][]*\]", lambda row: " ".join(row[0].split()), json.dumps(result, indent=1))
    (cases.HERE / f"{program}.json").write_text(text + "\n", encoding="utf-8")
