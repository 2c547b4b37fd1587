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

_INCONSISTENT = 3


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
    bases = {f"{name.lower()}_basis": flags.content(name) for name in basis or ()}
    options = ReadOptions.parse(flags.read_options(context), "Flags")

    from aleator.cli.prediction import Question, write_predictions
    from aleator.estimator import load

    regressor = load(model)
    names = list(regressor.fitted_.targets)
    if len(names) > 1 and (above, below) != (None, None):
        raise InputError(f'This model has several targets. Use --require, such as "{names[0]}>=1".')
    question = Question(level, side, above, below, bases, flags.limits(require, names), shape)
    with flags.saying_warnings():
        write_predictions(regressor, table, options, question, out)
    print(f"Wrote {out}")


@flags.including(flags.reading)
def solve(
    context: typer.Context,
    model: flags.ModelPath,
    table: flags.TablePath,
    unknown: Annotated[str, typer.Option("--for", metavar="COLUMN", help="The input to find.")],
    require: Annotated[
        list[str], typer.Option(metavar="LIMIT", help='Of a target, such as "cycles>=1e6".')
    ],
    out: Annotated[Path, typer.Option(metavar="CSV", help="Your rows, with that input added.")],
    basis: Annotated[str, typer.Option(metavar="A|B", help="Which value meets the limit.")] = "B",
) -> None:
    """Find, for each row, the value of one input at which the design value meets a limit."""
    check_output(out, table, model, companion_of(model))
    flags.refuse_other_formats(out)
    content, options = flags.content(basis), ReadOptions.parse(flags.read_options(context), "Flags")

    from aleator.cli.solving import write_solutions
    from aleator.estimator import load

    with flags.saying_warnings():
        write_solutions(load(model), table, options, unknown, require, content, out)
    print(f"Wrote {out}")


@flags.including(flags.batches, flags.reading)
def check(
    context: typer.Context,
    model: flags.ModelPath,
    table: flags.TablePath,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say whether new batches are like those that the model knows. If not, exit with 3."""
    options = ReadOptions.parse(flags.read_options(context), "Flags")
    if context.params["censored_means"] not in (None, "above", "below", "failed"):
        raise InputError("--censored-means is above, below or failed.")

    from aleator.cli.checking import check_table, in_words
    from aleator.estimator import load

    with flags.saying_warnings():
        found = check_table(load(model), table, options, context.params)
    if as_json:
        print(found.as_json())
    else:
        print(*map(flags.printable, in_words(found)), sep="\n")
    if not found.consistent:
        raise typer.Exit(_INCONSISTENT)


@flags.including(flags.reading)
def suggest(
    context: typer.Context,
    model: flags.ModelPath,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The chosen rows, best first.")],
    table: Annotated[
        Path | None,
        typer.Argument(metavar="[TABLE]", help="The candidates, unless by --range or --total."),
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--range",
            metavar="COLUMN=LOW:HIGH",
            help="Search here; or at one value, or among labels as A,B. May be repeated.",
            show_default=False,
        ),
    ] = None,
    total: Annotated[
        str | None,
        typer.Option(metavar="A,B,C=100", help="Parts of a mixture.", show_default=False),
    ] = None,
    goal: Annotated[
        str, typer.Option(help="maximize, minimize, learn, or meet the limits.")
    ] = "maximize",
    target: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Which of several targets, if not the first.", show_default=False
        ),
    ] = None,
    require: flags.Require = None,
    count: Annotated[int, typer.Option(help="How many tests to pick.")] = 5,
) -> None:
    """Pick the next tests from a table of candidates, or from ranges of the inputs."""
    if bool(table) == bool(ranges or total):
        raise InputError("Give either a table of candidates, or --range and perhaps --total.")
    check_output(out, *filter(None, [table]), model, companion_of(model))
    flags.refuse_other_formats(out)
    options = ReadOptions.parse(flags.read_options(context), "Flags")

    from aleator.cli.candidates import candidates
    from aleator.cli.prediction import Question, write_designs, write_suggestions
    from aleator.core.names import find_column
    from aleator.estimator import load

    regressor = load(model)
    names = list(regressor.fitted_.targets)
    target = find_column(target, names, "Among its targets, the model") if target else names[0]
    question = Question(limits=flags.limits(require, names))
    with flags.saying_warnings():
        if table:
            write_suggestions(regressor, table, options, question, (count, goal, target), out)
        else:
            made = candidates(regressor.fitted_.used_columns, ranges or (), total)
            write_designs(regressor, made, question, (count, goal, target), out)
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
