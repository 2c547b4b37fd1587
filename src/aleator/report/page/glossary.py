"""Each model, paper and term in a line, for a reader who has met none of them."""

import re

PAPERS = {
    "HVBLL": "Heteroscedastic Variational Bayesian Last Layers (anonymous, under review) adds a "
    "second network to VBLL, so that the predicted noise can depend on the input.",
    "Winsorization": "Winsorization for Robust Bayesian Neural Networks (Sharma and Chatterjee "
    "2021) clips each column's extreme values before training, against heavy-tailed noise.",
}

MODELS = {
    "auto": "Aleator's default: a blend of Gaussian processes, networks and trees",
    "hvbll_ensemble": "five hvbll networks, mixed and calibrated",
    "robust": "five heavy-tailed hvbll networks, for data with outliers",
    "hvbll": "a network with a Bayesian last layer, and noise that depends on the input",
    "vbll": "a network with a Bayesian last layer, and constant noise",
    "ldbll": "an exact Bayesian last layer with a prior on slopes",
    "mc_dropout": "a network that predicts under random dropout",
    "pnn": "a network that predicts a mean and a variance",
    "swag": "a network with a Gaussian fitted to its path in training",
    "dvi": "a Bayesian network that propagates moments",
    "mdn": "a network that predicts a mixture of Gaussians",
    "deep_ensemble": "five Gaussian networks, mixed",
    "exact_gp": "a Gaussian process with an RBF kernel",
    "vgp": "a sparse Gaussian process on a network's features",
    "concrete_dropout": "a network that learns its dropout rates",
    "flipout": "a network with a Gaussian on every weight",
    "network": "a plain network, with constant error bars",
    "lasso": "sparse linear regression",
    "random_forest": "a random forest, with constant error bars",
    "svr": "support vector regression",
    "constant": "ignores the inputs: the score to beat",
    "bayesian_ridge": "Bayesian linear regression",
    "gp_matern": "a Gaussian process with a Matérn kernel",
    "gp_multiscale": "a Gaussian process at several scales, with varying noise",
    "extra_trees": "randomised trees, less sure where they disagree",
    "helped": "a rival with auto's warp of the inputs and its care for copied rows",
    "catboost": "CatBoost's boosted trees",
    "lightgbm": "LightGBM's boosted trees, for quantiles",
    "ngboost": "trees boosted by natural gradients",
    "quantile_forest": "a random forest that predicts quantiles",
    "conformal": "trees with error bars from their held-out errors",
    "tabpfn": "the pretrained transformer TabPFN",
    "tabicl": "the pretrained transformer TabICL",
}

_TERMS = {
    "NLL": "the negative log likelihood of test rows; lower is better",
    "nats": "the unit of the NLL, from the natural logarithm",
    "CRPS": "the continuous ranked probability score, a mean error of the whole distribution",
    "MAE": "the mean absolute error",
    "MSE": "the mean squared error",
    "R²": "the share of the target's variance that a model explains",
    "UCI": "the University of California, Irvine's repository of public tables",
}


def terms_in(html: str) -> dict[str, str]:
    """A term must start a word of the text, since an embedded figure may hold any letters."""
    return {term: line for term, line in _TERMS.items() if re.search(rf"[ >(]{term}\b", html)}
