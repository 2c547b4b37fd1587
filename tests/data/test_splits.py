"""A study's `split`: by range, cluster, group and time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from aleator.core.errors import InputError
from aleator.data.recipe import Recipe, Split
from aleator.data.table import Table
from aleator.data.variants import make_variant
from aleator.evaluation.comparison import difference
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import prepare, write_variants
from aleator.study.jobs.running import run_batch
from aleator.study.jobs.scoring import score_study
from aleator.study.planning.plan import Plan
from project import small_study
from samples import specimens

RNG = np.random.default_rng(0)
NUMBERS, RESIN = RNG.uniform(size=(200, 3)), np.eye(4)[np.arange(200) % 4]
Y = -3 * NUMBERS[:, 1] + RNG.normal(0, 0.3, 200)
INPUTS = ("a", "b", "c", *(f"resin = {label}" for label in "pqrs"))
TABLE = Table(np.hstack([NUMBERS, RESIN]), Y, INPUTS, "y")


def rows_of(split, seed=0, table=TABLE, most=None, **fields):
    how = Split.from_text(split)._replace(max_rows=most)
    recipe = Recipe((), None, 0, 0.2, seed, split=how)._replace(**fields)
    return {use: list(rows.positions) for use, rows in make_variant("t", table, recipe).items()}


def top_quarter(column):
    return NUMBERS[:, column] > np.quantile(NUMBERS[:, column], 0.75)


def middling_cluster():
    ranks = pd.DataFrame(NUMBERS).rank(pct=True)
    labels = KMeans(5, n_init=3, random_state=0).fit_predict(ranks)
    return labels == np.abs(np.bincount(labels) - 40).argmin()


@pytest.mark.parametrize(
    ("split", "test"),
    [("range", top_quarter(1)), ("range:C", top_quarter(2)), ("cluster", middling_cluster())],
    ids=["range", "named range", "cluster"],
)
def test_seed_0_takes_the_first_shuffled_rows_on_each_side(split, test):
    order = np.random.default_rng(0).permutation(200)
    assert rows_of(split, most=30) == {
        "training": list(order[~test[order]][:30]),
        "untouched": list(order[test[order]][:30]),
    }


def test_five_seeds_test_each_cluster_once():
    tested = [row for seed in range(5) for row in rows_of("cluster", seed)["untouched"]]
    assert sorted(tested) == list(range(200))


@pytest.mark.parametrize("size", [None, 100])
def test_folds_test_each_row_of_the_region_once_and_never_learn_from_it(size):
    fields = {"folds": 5, "validation_fraction": 0.2, "n_samples": size}
    folds, region = [rows_of("range", seed, **fields) for seed in range(5)], top_quarter(1)
    assert sorted(row for fold in folds for row in fold["untouched"]) == [*np.flatnonzero(region)]
    for fold in folds:
        known = {*fold["training"], *fold["validation"]}
        assert len(known) == (60 if size else 120)
        assert not region[list(known)].any()


@pytest.mark.parametrize("folds", [None, 5])
def test_a_range_split_parts_no_group(folds):
    groups = np.arange(200) // 2
    table = replace(TABLE, extras={"group": groups})
    sets = rows_of("range", table=table, folds=folds, validation_fraction=0.2)
    found = [group for rows in sets.values() for group in set(groups[rows])]
    assert len(sets) == 3
    assert len(found) == len(set(found))


def test_any_input_can_give_the_groups_or_the_time():
    by_group, by_time = rows_of("group:resin"), rows_of("time:a")
    assert not (RESIN[by_group["training"]] @ RESIN[by_group["untouched"]].T).any()
    assert NUMBERS[by_time["training"], 0].max() < NUMBERS[by_time["untouched"], 0].min()


@pytest.mark.parametrize(
    ("split", "table", "message"),
    [
        ("range:resins", TABLE, 'no column "resins". Did you mean "resin"'),
        ("range:resin", TABLE, "holds labels"),
        ("time:resin", TABLE, "holds labels"),
        ("time:a", replace(TABLE, x=np.where(TABLE.x > 0.99, np.nan, TABLE.x)), "has gaps"),
        ("range", Table(RESIN, Y, INPUTS[3:], "y"), "no numeric input"),
        ("cluster", Table(RESIN, Y, INPUTS[3:], "y"), "too few distinct numeric"),
        ("range", replace(TABLE, x=TABLE.x[:40], y=Y[:40]), '10 rows with "b" above'),
        ("range", replace(TABLE, extras={"group": np.arange(200) % 4}), "0 in other groups"),
        ("cluster", replace(TABLE, extras={"time": np.arange(200)}), "is split by time"),
    ],
)
def test_a_table_that_cannot_be_split_so_is_refused_with_the_reason(split, table, message):
    with pytest.raises(InputError, match=message):
        rows_of(split, table=table)


def plan_of(results, config=None, **keys):
    return Plan(
        parse_config({"studies": [small_study(**keys)], "results": results} | (config or {}))
    )


def scores_of(plan):
    for dataset in plan.datasets.values():
        prepare(dataset)
    for variants in plan.variants.values():
        write_variants(variants, plan.variants_path(variants[0].dataset))
    for batch in plan.batches.values():
        run_batch(plan, batch)
    return pd.concat([score_study(plan, study) for study in plan.scored])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": "ranges"}, 'no split "ranges"'),
        ({"split": "group"}, "{group: COLUMN}"),
        ({"split": {"range": None}}, "no split"),
        ({"split": {"cluster": "a"}}, "no split"),
        ({"split": "range", "test_rows": 20}, "max_split_rows"),
    ],
)
def test_a_wrong_split_is_refused_before_any_job(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, **keys)


def test_each_split_of_a_list_is_a_study_with_cells_of_its_own(tmp_path):
    plan = plan_of(tmp_path, {"only": "small"}, split=["random", {"range": "a"}, "range"])
    assert list(plan.studies) == ["small_random", "small_2", "small_3"]
    assert len({cell.key for cell in plan.all_cells()}) == 12
    plan.save()
    assert Plan.load(plan.path).studies == plan.studies


def test_a_split_by_group_is_the_role_of_that_column_in_a_users_table(tmp_path):
    specimens().to_csv(tmp_path / "t.csv", index=False)
    table = {"path": tmp_path / "t.csv", "target": "strength"}

    def keys(role, **study):
        plan = plan_of(
            tmp_path, {"datasets": {"t": table | role}}, cases=[{"dataset": "t"}], **study
        )
        return [cell.key for cell in plan.all_cells()]

    assert keys({}, split={"group": "specimen"}) == keys({"group": "specimen"}) != keys({})


@pytest.mark.parametrize(("folds", "share"), [(None, 1), (5, 0.2)])
def test_seeds_that_test_the_same_rows_take_their_interval_from_those_rows(folds, share, tmp_path):
    write_tables(tmp_path / "t", t=200)
    scores = scores_of(
        plan_of(tmp_path, folder=tmp_path / "t", split="range", seeds=5, folds=folds)
    )
    assert scores["test_share"].mean() == pytest.approx(share)
    gain = difference(scores, "nll", "constant", "bayesian_ridge")
    assert gain.upper - gain.lower > 0.1


def write_tables(folder, **sizes):
    folder.mkdir()
    for name, rows in sizes.items():
        pd.DataFrame(TABLE.x, columns=INPUTS).assign(y=Y).head(rows).to_csv(
            folder / f"{name}.csv", index=False
        )


def test_only_an_optional_split_leaves_a_table_out(tmp_path):
    write_tables(tmp_path / "tables", small=30, large=200)
    keys = {"folder": tmp_path / "tables", "split": "range", "seeds": 1}
    with pytest.raises(InputError, match="small has 8 rows"):
        scores_of(plan_of(tmp_path, **keys))
    scores = scores_of(plan_of(tmp_path, **keys, skip_unsplittable=True)).set_index("dataset")
    assert scores["status"].to_dict() == {"large": "done", "small": "unsplit"}
    assert scores.loc["small", "message"].str.contains("needs 15 and 50").all()


@pytest.mark.slow
def test_the_study_shift_reports_each_split_and_the_tables_that_it_left_out(project):
    write_tables(project.folder / "tables", small=30, a=200, b=150, c=120)
    study = {"extends": "shift", "folder": "tables", "models": ["bayesian_ridge", "constant"]}
    project.configure(study, jobs={"group_by": []})
    project.run()
    for words in (
        "The split is by range",
        "The split is by cluster",
        "lowest mean CRPS over 3 tables",
        "Coverage of 90 % intervals over 3 tables",
        "Left out: 1 table",
    ):
        assert words in project.report()
    assert "Some fits are missing" not in project.report()
