"""A program that uses what the released manuals show. Run it in a copy of this folder."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import torch

import aleator


def command(line):
    arguments = [sys.executable, "-m", "aleator", *line.split()]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


rng = np.random.default_rng(0)
X = rng.uniform(size=(80, 2))
y = X[:, 0] + 0.2 * X[:, 1] * rng.normal(size=80)

model = aleator.Regressor(
    "hvbll",
    settings={"epochs": 20},
    limit=0.01,
    clip="inputs",
    calibration_fraction=0.25,
    device="cpu",
    random_state=1,
).fit(X, y, np.arange(80) // 2)
p = model.predict_distribution(X)
assert np.allclose(p.std**2, p.aleatoric_variance + p.epistemic_variance)
assert np.allclose(p.cdf(p.quantile(0.95)), 0.95)
assert np.shape([p.mean, p.log_prob(y), p.crps(y), *p.interval(0.9)]) == (5, 80)
assert p.loc.shape == p.scale.shape == p.weight.shape == p.df.shape
assert np.isinf(model.predict_interval(X, 0.9, side="lower")[1]).all()
assert isinstance(model.explain(), str)
model.save("model.aleator")
assert np.allclose(aleator.load("model.aleator").predict(X, return_std=True), [p.mean, p.std])

level = aleator.estimate_noise(X, y, method="kmeans", group_size=5, random_state=1)
assert 0 < level.v_noise < level.e_noise < level.v_mean < level.v_total
winsorizer = aleator.Winsorizer(limit=0.05)
assert (winsorizer.fit_transform(X).max(axis=0) == winsorizer.upper_).all()

head = aleator.HVBLLHead(features=4, outputs=2, noise_inputs=3, noise_prior=0.1)
features, inputs = torch.randn(9, 4), torch.randn(9, 3)
head.loss(features, torch.randn(9, 2), training_rows=9, x=inputs).backward()
assert head(features, inputs).mean.shape == (9, 2)

for name in ("my_model.py:Neighbours", "sklearn.linear_model:BayesianRidge"):
    assert aleator.Regressor(name).fit(X, y).score(X, y) > 0.5

READING = "--separator , --decimal . --encoding utf-8 --header-row 1 --na-values -999"
TABLE = f"tests.csv --target strength --text resin --drop specimen {READING}"
assert json.loads(command(f"noise {TABLE} --method neighbours --json"))["rows"] == 40
command(f"fit {TABLE} --model lasso --conformal --limit 0.01 --seed 1 --time tested --out m")
command(f"predict m tests.csv --level 0.8 --side both --above 150 --below 120 {READING} --out p")
assert {
    *("mean", "std", "lower", "upper", "aleatoric_std", "epistemic_std"),
    *("probability_above", "probability_below", "outside_training_range"),
} <= set(pd.read_csv("p"))
command("init")
assert "would train" in command("status --configfile study.yaml --config offline=true")
assert "unused cells" in command("clean --configfile study.yaml")
assert "train" in command("run cells --configfile study.yaml --dry-run --cores 1")
for name, flags in {"compare": "--group --model --cores --sheet", "report": "--config"}.items():
    assert set(flags.split()) <= set(command(f"{name} --help").split())
