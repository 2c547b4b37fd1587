"""`predict` reads a table as `fit` did, and gives back every row."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"Co": RNG.uniform(1, 2, 40).round(2), "CO": RNG.integers(800, 2400, 40)})
FRAME["y"] = 10 * FRAME["Co"] + FRAME["CO"] / 100 + RNG.normal(0, 0.3, 40).round(2)


@pytest.fixture
def fit(run):
    def command(frame, *flags, **form):
        frame.to_csv("t.csv", index=False, **form)
        arguments = ("--target", "y", "--model", "bayesian_ridge", "--out", "m.aleator")
        assert run("fit", "t.csv", *arguments, *flags)[0] == 0

    return command


@pytest.fixture
def predict(run):
    def command(text):
        Path("new.csv").write_text(text)
        code, _ = run("predict", "m.aleator", "new.csv", "--out", "out.csv")
        return code or pd.read_csv("out.csv", keep_default_na=False)

    return command


def test_one_training_column_does_not_stand_in_for_another(fit, predict):
    fit(FRAME)
    assert 'no column "CO"' in predict("Co,note\n1.5,a\n")
    fit(FRAME, "--drop", "CO")
    assert 'no column "Co"' in predict("CO,note\n900,a\n")
    assert len(predict("co,note\n1.5,a\n")) == 1


def test_codes_for_missing_are_remembered(fit, predict):
    fit(FRAME.assign(Co=FRAME["Co"].mask(FRAME.index < 4, -999)), "--na-values=-999")
    coded, blank = predict("Co,CO\n-999.0,900\n,900\n")["mean"]
    assert coded == pytest.approx(blank)


def test_the_decimal_mark_is_remembered_unless_the_file_shows_another(fit, predict):
    fit(FRAME, sep=";", decimal=",")
    forms = ("Co;CO\n2;1.620\n", "Co;CO\n2.0;1620\n", "Co,CO\n2.000,1620\n")
    assert len({predict(text)["mean"][0] for text in forms}) == 1


def test_formats_of_dates_and_times_and_signs_as_labels_are_remembered(fit, predict):
    when = pd.date_range("2024-01-20", periods=40, freq="75h")
    more = {"day": when.strftime("%d/%m/%Y"), "at": when.strftime("%H.%M.%S")}
    fit(FRAME.assign(**more, gram=["+", "-"] * 20))
    typed = predict("Co,CO,day,at,gram\n2,900,01/02/2024,06.30.00,-\n")
    plain = predict("Co,CO,day,at,gram\n2,900,2024-02-01,6.5,-\n")
    assert typed["mean"][0] == plain["mean"][0]
    assert not typed["missing_inputs"][0]


def test_every_row_comes_back_in_order(fit, predict):
    fit(FRAME)
    rows = ["mix A,,", "# 2,1.5,900", "Total,1.5,", "B,<1.2,900", "mix C,,"]
    found = predict("\n".join(["design,Co,CO", *rows, "Planned in spring", ""]))
    assert list(found["design"]) == [row.partition(",")[0] for row in rows]


def test_blocks_of_plain_lines_and_odd_lines_among_them_read_as_single_rows_do(
    fit, predict, monkeypatch
):
    fit(FRAME)
    rows = [f"d{i},{1 + i / 1e4},{900 + i % 7}" for i in range(15_000)]
    odd = ['"a, b",1.5,900', "design,Co,CO", ",,", "a note", "# 2, 1.5 ,NA", "=1+1,<1.2,"]
    for place, row in zip(range(4500, 15_000, 1900), odd, strict=True):
        rows[place] = row
    text = "\r\n".join(["design,Co,CO", *rows])
    whole = predict(text)
    monkeypatch.setattr("aleator.tables.layout.CELLS_AT_ONCE", 1)
    pd.testing.assert_frame_equal(predict(text), whole)
    assert len(whole) == 15_000 - 3
    assert {"a, b", "# 2", "'=1+1"} < set(whole["design"])
    assert "row 15002," in predict(f"{text}\r\nlast,oops,1\r\n")


def test_predict_needs_none_of_the_packages_that_train_or_plan(run):
    assert run("fit", "t.csv", "--target", "strength", "--effort", "quick", "--out", "m")[0] == 0
    absent = ["torch", "gpytorch", "snakemake", "ruamel", "yaml", "matplotlib", "xarray", "jinja2"]
    code = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name in {absent}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
from aleator.cli.main import main
main()
"""
    arguments = ["predict", "m", "t.csv", "--basis", "B", "--out", "p.csv"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(pd.read_csv("p.csv")) == 60


@pytest.mark.parametrize("command", [["predict"], ["suggest", "--count", "3"]], ids=lambda c: c[0])
def test_cells_of_parquet_come_back_with_every_digit(fit, run, command):
    fit(FRAME)
    cells = {
        "id": ([2**62 + 1, None, 7], ["4611686018427387905", "", "7"]),
        "price": ([Decimal("12345678901234567890.10")] * 3, ["12345678901234567890.10"] * 3),
        "blob": ([b"\xff\x00", b"A-1", None], ["0xff00", "A-1", ""]),
        "name": (["  007 ", " =1+1", "NA"], ["  007 ", "' =1+1", "NA"]),
        "Co": (np.float32([1.1, 1.2, 1.3]), ["1.1", "1.2", "1.3"]),
        "CO": ([900, None, 1000], ["900", "", "1000"]),
    }
    pq.write_table(pa.table({name: given for name, (given, _) in cells.items()}), "new.parquet")
    assert run(*command, "m.aleator", "new.parquet", "--out", "out.csv")[0] == 0
    found = pd.read_csv("out.csv", dtype=str, keep_default_na=False).sort_values("Co")
    assert found[list(cells)].to_dict("list") == {name: text for name, (_, text) in cells.items()}


def test_a_decimal_mark_that_shows_late_holds_from_the_first_row(fit, predict, monkeypatch):
    fit(FRAME)
    monkeypatch.setattr("aleator.tables.layout.CELLS_AT_ONCE", 1)
    found = predict("Co;CO\n" + "2;1.620\n" * 5000 + "2,0;1620\n<0,05;900\n")
    assert found["mean"][0] == pytest.approx(found["mean"][5000])
    assert list(found["Co"][-3:]) == ["2", "2,0", "<0,05"]


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ("{:.1f}%".format, "1.5", "no % sign, and training had"),
        (str, "1.5%", "a % sign, and training had none"),
        (lambda value: f"0:{round(20 * value)}:00", "30:00", "--short-times"),
        (str, "-999", "--na-values=-999"),
    ],
)
def test_new_rows_in_another_form_than_training_are_refused(fit, predict, trained, new, message):
    fit(FRAME.assign(Co=FRAME["Co"].map(trained)))
    assert message in predict(f"Co,CO\n{new},900\n")


def test_an_input_beyond_a_limit_is_a_range(fit, predict):
    fit(FRAME)
    out = predict("Co,CO\n1.5,1500\n>1.5,1500\n<1.5,1500\n2,1500\n1,1500\n")
    at_limit, above, below, highest, lowest = (row for _, row in out.iterrows())
    assert above["mean"] == pytest.approx((at_limit["mean"] + highest["mean"]) / 2, abs=0.8)
    assert below["mean"] == pytest.approx((at_limit["mean"] + lowest["mean"]) / 2, abs=0.8)
    assert min(above["std"], below["std"]) > 3 * at_limit["std"]
