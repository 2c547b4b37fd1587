"""The rule, and each claim's use of it, where the truth is known."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator.evaluation.comparison import difference, effect, paired
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.papers import (
    advantage,
    clipping_claims,
    crop_yield,
    fair_rivals,
    noise_estimates,
    noise_prior,
    paper_size,
    parts,
    probabilistic,
    toys,
)
from aleator.report.papers.claims import Claim, beats, factor
from aleator.report.sections import own_table
from aleator.report.sections.answer import answer
from score_tables import grid, scores
from simulations import benchmark

SUPPORTED, CONTRADICTED, NOT_SETTLED, IMMATERIAL = Verdict
SIMULATED = benchmark("verdicts")


@pytest.mark.parametrize(
    ("gap", "seeds", "verdict", "least"),
    [
        (2, 5, SUPPORTED, 0.95),
        (-2, 5, CONTRADICTED, 0.95),
        (0, 5, NOT_SETTLED, 0.9),
        (0, 3, NOT_SETTLED, 0.9),
        (49, 2, NOT_SETTLED, 1),
        (-49, 1, NOT_SETTLED, 1),
    ],
)
def test_the_rule_finds_a_real_effect_and_seldom_one_that_is_not_there(gap, seeds, verdict, least):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(40):
        a, b = rng.normal(size=(2, 3, 1, seeds))
        verdicts.append(judge(difference(scores({"a": a + gap, "b": b}), "nll", "a", "b")))
    assert verdicts.count(verdict) >= least * len(verdicts)


def toy_noise(size, seeds):
    fits = grid(lambda rows: np.arctanh(0.8) + size + 0 * rows["seed"], seeds, label=["hvbll"])
    return toys.correlation_claim(fits.assign(correlation=np.tanh(fits["nll"]), slope=1), fits[:0])


def priors(few, many, seeds):
    def truth(rows):
        return (rows["prior"] == 0.001) * rows["n_samples"].map({20: few, 200: many})

    fits = grid(truth, seeds, label=["hvbll"], prior=[0.001, 0.05, 5], n_samples=[20, 200])
    return noise_prior.prior_claims(fits, truth=0.04)


def small_prior(size, seeds):
    return priors(0.5 + size, 9, seeds)[0]


def more_rows(size, seeds):
    return priors(2 + size, 2, seeds)[1]


def magnitude(size, seeds):
    fits = grid(lambda rows: np.log(10) - size + 0 * rows["seed"], seeds, label=["mc_dropout"])
    fits = fits.assign(truth=2, neighbours=2 * fits["mse"], e_noise=2 * fits["mse"])
    frame = fits.groupby("dataset")[["truth", "neighbours"]].mean()
    return noise_estimates.claim(frame, noise_estimates.typical_factor(fits))


def behind(label, others, size, seeds, **axes):
    return grid(lambda rows: size * (rows["label"] == label), seeds, label=[label, *others], **axes)


def over_vbll(size, seeds):
    return advantage.claim(behind("vbll", ["hvbll"], size, seeds))


def over_baselines(size, seeds):
    return advantage.baselines_claim(behind("hvbll", advantage.BASELINES, -size, seeds))


def clipping(position, truth, seeds):
    fits = grid(
        truth,
        seeds,
        label=["mdn", "exact_gp"],
        noise_site=["none", "target", "features"],
        limit=[0, 0.01, 0.1, 0.25],
        test_set=["untouched", "contaminated"],
    )
    # Validation rows prefer the small limit, whatever the test rows would.
    fits["validation_mae"] = (fits["limit"] - 0.01).abs()
    return list(clipping_claims.claims(fits))[position]


def clipping_helps(size, seeds):
    return clipping(0, lambda rows: size * rows.eval("limit == 0 and label == 'mdn'"), seeds)


def target_most(size, seeds):
    return clipping(1, lambda rows: size * rows.eval("limit == 0 & noise_site == 'target'"), seeds)


def vulnerable(size, seeds):
    harmed = "label == 'exact_gp' and noise_site != 'none'"
    return clipping(2, lambda rows: size * rows.eval(harmed) + (rows["label"] == "mdn"), seeds)


def loses_information(size, seeds):
    harmed = "limit == 0.25 and noise_site == 'features'"
    return clipping(3, lambda rows: size * rows.eval(harmed), seeds)


def no_gain_when_contaminated(size, seeds):
    unclipped = "limit == 0 and test_set == 'contaminated'"
    return clipping(4, lambda rows: (np.log(1.1) - size) * rows.eval(unclipped), seeds)


def flipout(size, seeds):
    return list(probabilistic.findings(behind("flipout", ["mdn"], size, seeds)))[-1]


def nll_loss(size, seeds):
    def truth(rows):  # a loss that is always worse is not thereby more harmed
        return (rows["label"] == "loss=nll") * (2 + size * (rows["noise_site"] == "target"))

    fits = grid(truth, seeds, label=["loss=nll", "loss=mse"], noise_site=["none", "target"])
    return next(probabilistic.losses(fits))


def fair_rival(size, seeds):
    return next(fair_rivals.comparison(behind("gp helped", ["auto"], size, seeds)))


def part(size, seeds):
    return next(parts.contributions(behind("m without p", ["m"], size, seeds)))


def weather(size, seeds):
    fits = grid(lambda rows: size * (rows["dataset"] == "a"), seeds, label=["m"], dataset="ab")

    def cell(key):
        dataset = SimpleNamespace(settings=SimpleNamespace(weather=key == "a"))
        return SimpleNamespace(variant=SimpleNamespace(dataset=dataset))

    fits = fits.assign(key=fits["dataset"], r2=fits["nll"])
    return next(crop_yield.weather_finding(SimpleNamespace(scores=fits, cell=cell)))


CLAIMS = [toy_noise, small_prior, more_rows, magnitude, over_vbll, over_baselines, clipping_helps]
CLAIMS += [target_most, vulnerable, loses_information, no_gain_when_contaminated, flipout]
CLAIMS += [nll_loss, fair_rival, part, weather]
WITHIN_THEIR_MARGIN = [
    clipping_helps,
    target_most,
    vulnerable,
    loses_information,
    flipout,
    nll_loss,
]


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize(
    ("size", "seeds", "verdict"),
    [(1, 3, SUPPORTED), (-1, 3, CONTRADICTED), (0, 3, NOT_SETTLED), (1, 2, NOT_SETTLED)],
    ids=["real", "opposite", "none", "too few seeds"],
)
def test_a_claim_gets_the_verdict_that_is_true(claim, size, seeds, verdict):
    """`size` is how far the true effect lies inside the range that the claim needs."""
    headline = re.search("<strong>(.*)</strong>", claim(size, seeds).html)[1]
    verdict = Verdict.IMMATERIAL if size == 0 and claim in WITHIN_THEIR_MARGIN else verdict
    assert [each for each in Verdict if each in headline] == [verdict]


def test_the_best_score_with_weather_is_a_mean_and_not_the_luckiest_seed():
    assert "R² is 0.50 with it" in weather(0.5, 3).html


def test_a_claim_whose_models_did_not_run_is_not_settled_and_names_them():
    row = advantage.baselines_claim(behind("hvbll", ["pnn", "dvi"], -9, 5)).claim
    assert row["Verdict"] == NOT_SETTLED
    assert "ldbll, mc_dropout, swag and mdn" in row["Evidence"]


def test_a_great_gain_over_one_baseline_does_not_make_up_for_a_loss_to_another():
    gaps = {"pnn": 30, "swag": -1, "hvbll": 0}
    labels = ["hvbll", *advantage.BASELINES]
    fits = grid(lambda rows: rows["label"].map(gaps).fillna(1), 3, label=labels)
    row = advantage.baselines_claim(fits).claim
    assert (row["Verdict"], "over swag" in row["Evidence"]) == (CONTRADICTED, True)


@pytest.mark.parametrize(
    ("limits", "verdict"), [([0, 0.05, 0.25], NOT_SETTLED), ([0, 0.05, 0.1, 0.25], SUPPORTED)]
)
def test_heavy_clipping_is_not_judged_against_the_lightest(limits, verdict):
    """The error falls and then rises, but not to where it began."""
    errors = {0: 3, 0.05: 2, 0.1: 0, 0.25: 1}
    fits = grid(
        lambda rows: rows["limit"].map(errors),
        3,
        label=["mdn"],
        noise_site=["features"],
        limit=limits,
    )
    assert (
        list(clipping_claims.claims(fits.assign(validation_mae=1)))[3].claim["Verdict"] == verdict
    )


def test_one_models_seeds_do_not_stand_in_for_anothers():
    fits = grid(lambda rows: 1 + 0 * rows["seed"], 3, label=["a", "b"])
    assert judge(effect(fits, "nll")) == SUPPORTED
    assert judge(effect(fits.query("label == 'a' or seed == 0"), "nll")) == NOT_SETTLED


def test_a_claim_about_few_rows_is_not_settled_by_many():
    fits = grid(lambda rows: 9 * (rows["prior"] < 0.01), 3, label=["hvbll"], prior=[0.001, 0.05])
    assert {b.claim["Verdict"] for b in noise_prior.prior_claims(fits, 0.05)} == {NOT_SETTLED}


def test_a_model_does_not_win_a_table_on_splits_that_its_rival_never_saw():
    def truth(rows):
        return (rows["label"] == "better") + 5 * rows["seed"]

    fits = grid(truth, 3, label=["better", "lucky"], dataset=["a"])
    fits = fits[(fits["label"] == "lucky") | (fits["seed"] == 0)]
    fits = fits.assign(coverage_90=0.9, seconds=1.0, parameters=1)
    assert "better on a" in next(probabilistic.findings(fits)).html
    assert "on the 1 split that" in next(probabilistic.tables(fits)).html


@pytest.mark.parametrize(("seeds", "bold"), [(3, 1), (1, 0)])
def test_a_mean_over_fewer_seeds_is_not_marked_as_the_best(seeds, bold):
    fits = grid(
        lambda rows: rows["seed"] + 0.1 * (rows["label"] == "pnn"), 3, label=["hvbll", "pnn"]
    )
    fits = fits[(fits["label"] == "hvbll") | (fits["seed"] < seeds)].assign(coverage_90=0.9)
    assert paper_size.beside(fits).html.count('class="best') == bold


def test_two_forms_of_one_table_are_not_two_pieces_of_evidence():
    once = grid(lambda rows: 0 * rows["seed"], 3, label=["m"], dataset=["mauna_loa"])
    twice = once.iloc[[0, 1, 2] * 2].assign(dataset=["mauna_loa"] * 3 + ["mauna_loa_adjusted"] * 3)
    assert tuple(factor(twice, "nll")) == pytest.approx(tuple(factor(once, "nll")))


def test_a_stand_in_keeps_its_name_among_the_tables_of_a_verdict():
    names = ["crop_yield_ncep", "mauna_loa", "mauna_loa_adjusted"]
    rows = grid(lambda rows: 0 * rows["seed"], 3, label=["m"], dataset=names)
    rows["nll"] = np.log(rows["dataset"].map(dict(zip(names, [2, 1, 9], strict=True))))
    assert factor(rows, "nll").by_table == pytest.approx(
        {"crop_yield_ncep": 2, "mauna_loa and mauna_loa_adjusted": 3}
    )


A, B, C = np.random.default_rng(0).normal(size=(3, 1, 1, 10))


def opening(frame):
    return [re.sub("<.*?>", "", b.html) for b in answer(frame) if b.answer in ("sentence", "note")]


@pytest.mark.parametrize(
    ("gap", "coverage", "seeds", "words"),
    [
        (5, 0.9, 10, ["Use a.", "over every other model is settled", "intervals of a hold"]),
        (0.01, 0.7, 10, ["a scores best.", "over b is not settled", "are too narrow"]),
        (-5, 0.99, 10, ["Use b.", "a is behind by 5.000 (95 % interval", "are too wide"]),
        (49, 0.9, 2, ["a scores best.", "over b is not settled", "but that is not settled"]),
    ],
)
def test_the_three_sentences_follow_the_scores(gap, coverage, seeds, words):
    frame = scores({"a": A, "b": A + gap + B - B.mean()}, coverage=coverage)
    sentences = opening(frame[frame["seed"] < seeds])
    assert [part in text for part, text in zip(words, sentences, strict=True)] == [True] * 3


@pytest.mark.parametrize(("gap", "words"), [(5, "Use a."), (0.01, "a scores best.")])
def test_the_owner_of_a_table_is_advised_by_the_same_rule(gap, words, monkeypatch):
    monkeypatch.setattr(own_table, "fit_command", lambda cell: "")
    frame = scores({"a": A, "b": A + gap + B - B.mean()}).assign(r2=0.5, key="")
    held = pd.DataFrame(
        {"error": [9, 8, -1200.0, 1500, 9e3, 8e3, 7e3, 1], "censored": [0] * 7 + [1]}
    )
    monkeypatch.setattr(own_table, "held_out", lambda results: held)
    results = SimpleNamespace(
        scores=frame, cell=str, table=lambda key: SimpleNamespace(target="MPa")
    )
    assert words in own_table.advice(results).html
    assert "typically misses MPa by 1,500" in own_table.advice(results).html


def test_the_rival_that_is_named_is_the_one_whose_gap_is_given():
    frame = scores({"a": A, "near": A + 0.1 + 0.001 * B, "erratic": A + 0.2 + C - C.mean()})
    lead = opening(frame)[1]
    assert "over erratic is not settled" in lead
    assert "erratic is behind by 0.200" in lead
    assert "near" not in lead


def test_a_loss_to_the_constant_comes_with_its_interval():
    *_, loss = answer(scores({"a": A, "constant": A + 1, "b": A + 1.007 + B - B.mean()}))
    assert "b is behind it by 0.007 (95 % interval -" in loss.html


def test_what_copied_rows_do_is_said_once_and_only_if_they_matter():
    frame = scores({"a": A, "b": A + 1})
    assert len(opening(frame)) == 3
    frame.loc[frame["label"] == "b", "nll"] -= 0.75
    (said,) = opening(frame)[3:]
    assert "Without them, b is behind a by 1.000" in said


@pytest.mark.parametrize("name", SIMULATED.SETTINGS)
def test_false_verdicts_are_rare_whatever_the_seeds_share(name):
    found = SIMULATED.shares(SIMULATED.SETTINGS[name], 0, 0, 15)
    assert found[SUPPORTED] + found[CONTRADICTED] < 0.2


def test_a_table_under_two_names_counts_once():
    once = scores({"a": A, "b": B}).assign(table="same")
    twice = pd.concat([once, once.assign(dataset="copy")], ignore_index=True)
    assert tuple(difference(twice, "nll", "a", "b")) == pytest.approx(
        tuple(difference(once, "nll", "a", "b"))
    )


def test_the_overlap_shrinks_as_far_as_added_noise_explains_the_spread():
    frame = SIMULATED.scores(SIMULATED.SETTINGS["Cauchy noise"], 0, np.random.default_rng(0))
    assert 0 < frame["overlap"].max() < 0.04 < frame["test_share"].min()


def test_intervals_for_several_rivals_are_bonferronis():
    frame = scores({"a": A, "b": B})
    one, six = (difference(frame, "nll", "a", "b", rivals) for rivals in (1, 6))
    expected = stats.ttest_rel(A.ravel(), B.ravel()).confidence_interval
    assert (one.lower, six.upper) == pytest.approx(
        (expected(0.95).low, expected(1 - 0.05 / 6).high)
    )


def test_a_failure_counts_as_the_worst_score_and_rules_out_advice():
    frame = scores({"a": np.zeros((1, 1, 40)), "b": 5 + np.resize(B, (1, 1, 40))})
    frame.loc[0, ["status", "nll"]] = "diverged", np.nan
    assert paired(frame, "nll")["a"].sum() == frame["nll"].max()
    assert opening(frame)[0].startswith("a scores best, but some of its fits failed.")


@pytest.mark.parametrize(("validation", "mean"), [([2.0, 1.0], "3.000"), ([np.nan] * 2, "2.000")])
def test_test_rows_do_not_choose_among_varied_settings(validation, mean):
    frame = scores({"m k=1": 1 + 0 * A, "m k=2": 3 + 0 * A, "other": 9 + B})
    frame["family"] = np.where(frame["label"] == "other", "", "m")
    frame["validation_nll"] = frame["label"].map(
        dict(zip(["m k=1", "m k=2"], validation, strict=True))
    )
    said = " ".join(opening(frame))
    assert "Use m." in said
    assert f"NLL of {mean}" in said


@pytest.mark.parametrize(
    ("gain", "share", "within", "words"),
    [
        (0.3, 0.0, None, "more seeds would settle it"),
        (0.3, 0.2, None, "More seeds cannot"),
        (0.3, 0.0, (-2, 2), "no material difference"),
    ],
)
def test_an_open_verdict_says_what_would_settle_it(gain, share, within, words):
    noise = (B - B.mean()) / B.std(ddof=1)
    frame = scores({"a": A, "b": A + gain + noise}, share=share)
    html = beats(
        Claim("a wins", "Its gain", paper="Ours", within=within), frame, "nll", "a", ["b"]
    ).html
    assert words in html
    if found := re.search(r"about (\d+) more", html):
        seeds = 10 + int(found[1]) - np.array([0, 1])
        assert list(stats.t.ppf(0.975, seeds - 1) / seeds**0.5 < gain) == [True, False]
