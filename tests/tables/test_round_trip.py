"""A table that is written in any supported way reads back the same."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from aleator.tables.options import ReadOptions, Roles
from aleator.tables.reading import read_training_table

LABELS = ["Co", "CO", "Na", "0/45/90", 'a 2" tube', "wet, cold", "x;y", "größer", "# 4", "A|B"]
TEXT_FORMS = st.fixed_dictionaries(
    {
        "sep": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "quoting": st.sampled_from([0, 1]),
        "na_rep": st.sampled_from(["", "NA", "#N/A", "?"]),
        "date_format": st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]),
        "index": st.booleans(),
    }
)


@st.composite
def tables(draw):
    rng, rows = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(12, 40))
    amount = (rng.normal(size=rows) * 10.0 ** draw(st.integers(-2, 7))).round(4)
    columns = {
        "cast on": pd.date_range("2023-01-20", periods=rows, freq="11D"),
        "Na": np.where(rng.uniform(size=rows) < 0.2, np.nan, amount),
        "kind": rng.choice(draw(st.lists(st.sampled_from(LABELS), min_size=2, unique=True)), rows),
        "load (µN)": rng.integers(-5, 5000, rows).astype(float),
        "strength": rng.normal(100, 20, rows).round(2),
    }
    return pd.DataFrame(columns)[[*draw(st.permutations(list(columns)[:2])), *list(columns)[2:]]]


@given(tables(), TEXT_FORMS | st.sampled_from(["xlsx", "parquet"]))
def test_a_table_reads_back_the_same(tmp_path_factory, frame, form):
    path = tmp_path_factory.mktemp("table") / f"t.{form if isinstance(form, str) else 'csv'}"
    options = ReadOptions()
    if form == "xlsx":
        frame.to_excel(path, index=False)
    elif form == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_csv(path, **form)
        options = ReadOptions(encoding=form["encoding"].removesuffix("-sig"))
    reading = read_training_table(path, Roles(target="strength"), options)
    found = reading.inputs.join(reading.targets).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, frame, check_dtype=False, rtol=1e-12)
