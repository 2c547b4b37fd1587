import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator.evaluation.comparison import advantage, difference, ranking
from aleator.evaluation.ranks import mean_ranks
from aleator.report.page.blocks import counted
from aleator.report.papers import advantage as advantage_report
from aleator.report.papers import default
from aleator.report.sections.answer import answer

FIXED = {"noise_site": "none", "noise_fraction": 0.0, "limit": 0.0, "test_set": "untouched"}


def scores(values, share=0.0, coverage=0.9):
    """`values` maps each label to an array of (data sets, variants, seeds)."""
    return pd.DataFrame(
        {"label": label, "dataset": f"d{d}", "omitted": str(v), "n_samples": 100, "seed": seed}
        | {
            "nll": value,
            "nll_no_copies": value,
            "mae": value,
            "coverage_90": coverage,
            "test_share": share,
            "status": "done",
        }
        | FIXED
        for label, array in values.items()
        for (d, v, seed), value in np.ndenumerate(array)
    )


rng = np.random.default_rng(0)
A, B = rng.normal(size=(2, 1, 1, 10))


def test_one_case_of_independent_samples_gets_the_paired_t_interval():
    _, *ours = difference(scores({"a": A, "b": B}), "nll", "a", "b")
    assert ours == pytest.approx(list(stats.ttest_rel(A.ravel(), B.ravel()).confidence_interval()))


def test_shared_rows_widen_the_interval_as_nadeau_and_bengio_say():
    apart, shared = (difference(scores({"a": A, "b": B}, s), "nll", "a", "b") for s in (0.0, 0.2))
    ratio = (shared.upper - shared.lower) / (apart.upper - apart.lower)
    assert ratio == pytest.approx(np.sqrt(1 + 10 * 20 / 80))


def test_copies_of_a_variant_add_no_evidence_but_other_data_sets_do():
    def width(repeats):
        both = scores({"a": np.tile(A, repeats), "b": np.tile(B, repeats)})
        _, lower, upper = difference(both, "nll", "a", "b")
        return upper - lower

    assert width((1, 5, 1)) == pytest.approx(width((1, 1, 1)))
    assert width((4, 1, 1)) < width((1, 1, 1)) / 2


def test_a_cell_that_failed_is_left_out_for_every_model():
    frame = scores({"a": np.array([[[1.0, 1, 100]]]), "b": np.array([[[2.0, 2, 2]]])})
    frame.loc[5, ["status", "nll"]] = "failed", np.nan
    assert ranking(frame, "nll")["mean"].to_dict() == {"a": 1, "b": 2}


def test_improvement_is_a_difference_for_nll_and_a_ratio_for_mae():
    frame = scores({"a": np.array([[[1.0], [3.0]]]), "b": np.array([[[4.0], [2.0]]])})
    assert advantage(frame, "nll", "a", "b") == (1.0, 0.5, 2)
    assert advantage(frame, "nll_no_copies", "a", "b") == (1.0, 0.5, 2)
    assert advantage(frame, "mae", "a", "b") == (0.125, 0.5, 2)


def test_the_critical_difference_is_that_of_demsars_example():
    values = {label: rng.normal(index, 0.01, (14, 2, 2)) for index, label in enumerate("abcd")}
    ranks = mean_ranks(scores(values), "nll")
    assert ranks.mean.tolist() == [1, 2, 3, 4]
    assert ranks.critical_difference == pytest.approx(1.25, abs=0.005)
    assert ranks.p_value == pytest.approx(stats.chi2.sf(14 * 3, 3))


@pytest.mark.parametrize(
    ("gap", "coverage", "words"),
    [
        (5, 0.9, ["a is the best model", "intervals of a hold"]),
        (0.01, 0.7, ["cannot be told apart from b", "are too narrow"]),
        (-5, 0.99, ["b is the best model", "are too wide"]),
    ],
)
def test_the_answer_follows_the_scores(gap, coverage, words):
    frame = scores({"a": A, "b": A + gap + B - B.mean()}, coverage=coverage)
    text = "".join(block.html for block in answer(frame))
    assert all(each in text for each in words), text


@pytest.mark.parametrize(
    ("gaps", "outcome"),
    [((5, 5), ": held."), ((5, -5), ": held in part."), ((0, -5), ": did not hold.")],
)
def test_a_verdict_follows_the_scores(gaps, outcome):
    frame = scores({"hvbll": A, "vbll": A + gaps[0] + B - B.mean(), "mdn": B + gaps[1]})
    assert outcome in advantage_report.claim(frame).html


@pytest.mark.parametrize(("lead", "words"), [(5, "beats"), (0, "ties with"), (-5, "loses to")])
def test_the_default_is_judged_against_the_gaussian_process(lead, words):
    table = scores({"auto": A - A.mean() - lead, "gp_matern": B - B.mean()})
    (verdict,) = default.findings(table)
    assert f"auto {words} the Gaussian process" in verdict.html
    assert "95 % interval" in verdict.html
    assert "interval" not in next(default.findings(table[table["seed"] == 0])).html


def test_numpys_counts_are_counted_too():
    assert [counted(np.int64(n), "row") for n in (1, 1200)] == ["1 row", "1,200 rows"]


def test_a_gp_that_wins_only_on_copied_rows_is_also_judged_without_them():
    table = scores({"auto": A, "gp_matern": A + 1 + 0.01 * B})
    table.loc[table["label"] == "gp_matern", "nll"] -= 3
    everywhere, on_new_rows = (block.html for block in default.findings(table))
    assert "auto loses to the Gaussian process." in everywhere
    assert "auto beats the Gaussian process on test rows that copy no" in on_new_rows
    assert "ahead in 1 of 1 case" in on_new_rows
