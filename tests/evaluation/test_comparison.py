import numpy as np
import pytest
from scipy import stats

from aleator.evaluation.comparison import advantage, difference, ranking
from aleator.evaluation.ranks import mean_ranks
from aleator.report.page.blocks import counted
from score_tables import scores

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


def test_a_cell_that_did_not_run_is_left_out_for_every_model():
    frame = scores({"a": np.array([[[1.0, 1, 100]]]), "b": np.array([[[2.0, 2, 2]]])})
    frame.loc[5, ["status", "nll"]] = "missing", np.nan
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


def test_a_bar_of_the_diagram_joins_models_within_the_critical_difference():
    values = {label: rng.normal(index, 0.01, (14, 2, 2)) for index, label in enumerate("abcd")}
    assert mean_ranks(scores(values), "nll").cliques() == [(1, 2), (2, 3), (3, 4)]


def test_numpys_counts_are_counted_too():
    assert [counted(np.int64(n), "row") for n in (1, 1200)] == ["1 row", "1,200 rows"]
