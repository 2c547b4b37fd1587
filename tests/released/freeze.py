"""Write what a release stores, into a new folder: python tests/released/freeze.py FOLDER.

Run it once for each format, with that release's code. Add --no-cells if only saved models have a
new format. Never write a folder again: it stands for what users have on their disks.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import aleator
from aleator.models.registry import MODELS

PROGRAM = Path(__file__).parent / "program"
# Small enough to keep, and unlike the defaults, which an old file must not pick up.
SMALL = {"hidden": [6, 5], "features": 4, "noise_hidden": [3], "epochs": 12, "trees": 4}
SMALL |= {"iterates": 3, "draws": 3, "iterations": 8, "folds": 2, "inducing_points": 6}


def specimens(wild=False):
    frame = pd.read_csv(PROGRAM / "tests.csv", parse_dates=["tested"])
    y = frame.pop("strength")
    return frame, y.where(y.index != 3, 1e4) if wild else y


def new_specimens():
    """With a gap as in training, an unknown label and an input beyond its range."""
    new = specimens()[0].iloc[2:8].reset_index(drop=True)
    new.loc[0, "resin"], new.loc[1, "thickness"] = "bamboo", 6.0
    return new


def answers(model):
    new = new_specimens()
    p = model.predict_distribution(new)
    lower, upper = model.predict_interval(new, 0.8)
    found = {"mean": p.mean, "std": p.std, "lower": lower, "upper": upper}
    found |= {"epistemic": p.epistemic_variance, "log_prob": p.log_prob(150), "cdf": p.cdf(150)}
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def regressors():
    for name, entry in MODELS.items():
        settings = {k: v for k, v in SMALL.items() if k in entry.settings.model_fields}
        if name == "auto":
            settings |= {"weights": "equal", "skip_parts": False}  # so that every part is kept
            settings["effort"] = "quick"
            yield "auto_log", aleator.Regressor(settings=settings | {"target_link": "log"})
            yield "auto_wild", aleator.Regressor(settings=settings | {"parts": ["hvbll", "gp"]})
        options = {"limit": 0.05, "calibration_fraction": 0.25} if name == "lasso" else {}
        yield name, aleator.Regressor(name, settings=settings, **options)


def further_fits():
    """Models and kinds of rows whose arrays those above lack."""
    frame, y = specimens()
    small = {k: v for k, v in SMALL.items() if k in MODELS["auto"].settings.model_fields}
    small |= {"effort": "quick", "weights": "equal"}

    def auto(*parts, **settings):
        return aleator.Regressor(settings=small | {"parts": parts} | settings)

    batches, weights = np.arange(len(y)) % 5, 1.0 + np.arange(len(y)) % 3
    known = {"sample_weight": weights, "censored": (y > 170).astype(int)}
    many = pd.concat([frame] * 2, ignore_index=True).assign(resin=[f"r{i // 2}" for i in range(80)])
    yield "helped", aleator.Regressor("helped").fit(frame, y)
    yield "auto_censored", auto("linear", "gp").fit(frame, y.clip(upper=170), batches, **known)
    yield "auto_piles", auto("linear").fit(frame, y.clip(150, 175))
    yield "auto_labels", auto("linear").fit(many, np.tile(y, 2) + np.arange(80) // 2)
    yield "auto_mixture", auto("mdn", "trees", blend="mixture", weights="fitted").fit(frame, y)
    yield "auto_sharp", auto("linear", "multiscale", weights="fitted").fit(frame, y, batches)
    guided = auto("linear").set_params(laws={"thickness": "power"})
    yield "auto_law", guided.fit(frame, y)
    noise = np.random.default_rng(0).normal(size=3 * len(y)) * np.tile(
        1 + 9 * (frame["thickness"] > frame["thickness"].median()), 3
    )
    yield (
        "auto_steps",
        auto("linear").fit(pd.concat([frame] * 3), (np.tile(y, 3) + 5 * noise).round(-1)),
    )
    yield (
        "hvbll_array",
        aleator.Regressor("hvbll", settings={"epochs": 5, "hidden": [3]}).fit(
            frame[["thickness"]].to_numpy(), y, batches
        ),
    )


def further_answers(model):
    new = new_specimens()
    new = new if model.columns_ else new[["thickness"]].to_numpy()
    p = model.predict_distribution(new)
    found = {"mean": p.mean, "std": p.std, "cdf": p.cdf(150), "b_basis": model.tolerance_bound(new)}
    found |= {"novelty": 1.0 * model.novelty(new), "picks": model.suggest(new, 3)}
    found["importance"] = model.importance()["mean"]
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def freeze_models(folder, fits, answer):
    folder.mkdir(parents=True)
    expected = {}
    for label, model in fits:
        model.save(folder / f"{label}.aleator", keep_rows=True)
        expected[label] = answer(model)
    (folder / "answers.json").write_text(json.dumps(expected))


def decisions(folder, out):
    """What the commands answer from the model with two targets, run-outs and a code for missing."""
    flags = ["--basis", "B", "--require", "strength>=150", "--require", "life>=40", "--out", out]
    files = [folder / "model.aleator", folder / "tests.csv"]
    subprocess.run([sys.executable, "-m", "aleator", "predict", *files, *flags], check=True)
    return pd.read_csv(out)


def freeze_decisions(folder):
    frame, y = specimens()
    life = (y * np.random.default_rng(0).lognormal(-1.2, 0.2, len(y))).round()
    frame = frame.fillna(-999).assign(strength=y, life=life.astype(str).where(life < 55, ">55"))
    folder.mkdir()
    frame.to_csv(folder / "tests.csv", index=False, date_format="%d/%m/%Y")
    flags = ["--target", "strength", "--target", "life", "--na-values=-999", "--model", "gp_matern"]
    command = [sys.executable, "-m", "aleator", "fit", "tests.csv", "--out", "model.aleator"]
    subprocess.run([*command, *flags], cwd=folder, check=True)
    decisions(folder, folder / "predictions.csv")
    with tempfile.TemporaryDirectory() as scratch:
        decisions(without_companion(folder, Path(scratch) / "shared"), folder / "compact.csv")


def without_companion(folder, copy):
    return shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("*.private"))


def freeze_cells(folder):
    with tempfile.TemporaryDirectory() as scratch:
        work = shutil.copytree(PROGRAM, Path(scratch) / "work")
        command = [sys.executable, "-m", "aleator", "run", "--configfile", "study.yaml"]
        subprocess.run(command, cwd=work, check=True)
        shutil.copytree(work / "results/store", folder / "store")
        shutil.copy(work / "results/scores.csv", folder)


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    plain = ((n, model.fit(*specimens(wild=n == "auto_wild"))) for n, model in regressors())
    freeze_models(target / "models", plain, answers)
    freeze_models(target / "further", further_fits(), further_answers)
    freeze_decisions(target / "decisions")
    if "--no-cells" not in sys.argv:
        freeze_cells(target / "results")
