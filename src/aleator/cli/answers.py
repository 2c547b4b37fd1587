"""Commands for a saved model. The flags that say how to read a table arrive through the context."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from aleator.cli import flags
from aleator.core.errors import InputError
from aleator.core.files import write_bytes
from aleator.core.outputs import REPORT, OutputFolder, check_output, companion_of
from aleator.tables.options import ReadOptions

_CONTENT = {"A": 0.99, "B": 0.9}


@flags.including(flags.reading)
def predict(
    context: typer.Context,
    model: flags.ModelPath,
    table: flags.TablePath,
    out: Annotated[
        Path, typer.Option(metavar="CSV", help="Your rows, with the predictions added.")
    ],
    level: Annotated[float, typer.Option(help="The probability inside lower and upper.")] = 0.9,
    side: Annotated[
        str, typer.Option(help="both, or upper or lower for a one-sided bound.")
    ] = "both",
    above: Annotated[
        float | None, typer.Option(metavar="LIMIT", help="Add the probability of exceeding this.")
    ] = None,
    below: Annotated[
        float | None,
        typer.Option(metavar="LIMIT", help="Add the probability of staying under this."),
    ] = None,
    basis: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A|B",
            help="Add the value that 99 % (A) or 90 % (B) of new specimens exceed, with 95 % "
            "confidence. With --side upper, they stay under it.",
            show_default=False,
        ),
    ] = None,
    shape: Annotated[
        str | None,
        typer.Option(help="For --basis, assume normal, lognormal or weibull.", show_default=False),
    ] = None,
    require: flags.Require = None,
) -> None:
    """Predict each row of a table, with error bars. Columns are matched by name."""
    check_output(out, table, model, companion_of(model))
    flags.refuse_other_formats(out)
    for name in (name for name in basis or () if name.upper() not in _CONTENT):
        raise InputError(f'--basis is A or B, not "{name}".')
    options = ReadOptions.parse(flags.read_options(context), "Flags")

    from aleator.cli.prediction import Question, write_predictions
    from aleator.estimator import load

    regressor = load(model)
    names = list(regressor.fitted_.targets)
    if len(names) > 1 and (above, below) != (None, None):
        raise InputError(f'This model has several targets. Use --require, such as "{names[0]}>=1".')
    bases = {f"{name.lower()}_basis": _CONTENT[name.upper()] for name in basis or ()}
    question = Question(level, side, above, below, bases, flags.limits(require, names), shape)
    with flags.saying_warnings():
        write_predictions(regressor, table, options, question, out)
    print(f"Wrote {out}")


@flags.including(flags.reading)
def suggest(
    context: typer.Context,
    model: flags.ModelPath,
    table: flags.TablePath,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The chosen rows, best first.")],
    goal: Annotated[str, typer.Option(help="maximize, minimize or learn.")] = "maximize",
    target: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Which of several targets, if not the first.", show_default=False
        ),
    ] = None,
    require: flags.Require = None,
    count: Annotated[int, typer.Option(help="How many tests to pick.")] = 5,
) -> None:
    """Pick the next tests from a table of candidates."""
    check_output(out, table, model, companion_of(model))
    flags.refuse_other_formats(out)
    options = ReadOptions.parse(flags.read_options(context), "Flags")

    from aleator.cli.prediction import Question, write_suggestions
    from aleator.core.names import find_column
    from aleator.estimator import load

    regressor = load(model)
    names = list(regressor.fitted_.targets)
    target = find_column(target, names, "Among its targets, the model") if target else names[0]
    question = Question(limits=flags.limits(require, names))
    with flags.saying_warnings():
        write_suggestions(regressor, table, options, question, (count, goal, target), out)
    print(f"Wrote {out}")


def explain(
    model: flags.ModelPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For report.html.")],
) -> None:
    """Show which inputs drive the mean and the noise, and how well unseen rows are predicted."""
    folder = OutputFolder(out, [model, companion_of(model)])
    folder.check([REPORT])

    from aleator.estimator import load
    from aleator.report.page.explanation import explanation_page

    regressor = load(model)
    with folder.reserved():
        folder.write({REPORT: explanation_page(regressor, model.name).encode()})
    print(f"Wrote {out / REPORT}")


def export(
    model: flags.ModelPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A name that ends in .html or .onnx.")],
) -> None:
    """Write a model for use without Python: as one web page, or as an ONNX file."""
    check_output(out, model, companion_of(model))
    kind = out.suffix.lower()
    if kind not in (".html", ".htm", ".onnx"):
        raise InputError(f'--out must end in .html or .onnx, and "{out.name}" does not.')
    if kind == ".onnx" and not find_spec("onnx"):
        raise InputError("ONNX needs its extra. Run: pip install 'aleator[onnx]'")

    from aleator.exporting.page import calculator_page
    from aleator.saving.table import compact_models, load_table

    table = load_table(model, "cpu", with_companion=False)
    if table.options.calibration_fraction:
        raise InputError(
            f"{model} has conformal intervals, which rest on its rows and cannot be exported. Fit "
            "it again without --conformal."
        )
    models = compact_models(table)
    if kind == ".onnx":
        from aleator.exporting.onnx_model import onnx_file

        write_bytes(out, onnx_file(table, models))
    else:
        write_bytes(out, calculator_page(table, models, model.stem).encode())
    print(f"Wrote {out}")
