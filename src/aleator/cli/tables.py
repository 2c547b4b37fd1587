"""Commands for a user's own table. The flags that say how to read it arrive through the context."""

import json
import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aleator.cli import flags
from aleator.core.errors import InputError
from aleator.core.outputs import BASIS, REPORT, SCORES, OutputFolder, check_output, companion_of
from aleator.data.recipe import Split
from aleator.data.settings import TableSettings
from aleator.models.registry import MODELS, entry
from aleator.models.settings import INFERRED_SCALE

if TYPE_CHECKING:
    from aleator.data.table import Table
    from aleator.tables.reading import Reading

_CALIBRATION_FRACTION = 0.25


def _settings(context: typer.Context) -> TableSettings:
    names = ("group", "time", "weight", "count", "censored", "censored_means")
    roles = {name: context.params[name] for name in names if context.params.get(name)}
    roles["target"], *roles["other_targets"] = context.params["target"]
    roles["bounds"] = flags.bounds(context.params.get("bounds"))
    path = Path(context.params["table"]).absolute()
    return TableSettings.parse({"path": path} | roles | flags.read_options(context), "Flags")


def _read(context: typer.Context) -> tuple[TableSettings, "Reading", "Table"]:
    from aleator.data.sets.user_table import as_table, read
    from aleator.transforms.bounds import given_bounds

    settings = _settings(context)
    reading = read(Path(context.params["table"]), settings)
    table = as_table(reading)
    if settings.bounds:
        given_bounds(settings.bounds, reading.targets.stack().dropna().to_numpy())
    return settings, reading, table


def _doubts_and_notes(table: "Table") -> list[str]:
    return [*(f"Warning: {each}" for each in table.extras["doubts"]), *table.extras["notes"]]


@flags.including(flags.roles, flags.reading, flags.selecting)
def compare(
    context: typer.Context,
    table: flags.TablePath,
    target: flags.Target,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For report.html and scores.csv.")],
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A name or file.py:Class, in place of the usual models. May be repeated.",
            show_default=False,
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="KIND",
            help="Test away from the training rows: range:COLUMN above its upper quartile, range "
            "for the input that matters most, or cluster for unseen clusters of the inputs.",
        ),
    ] = "random",
    cores: Annotated[str, typer.Option(metavar="N", help="How many cores to use.")] = "all",
) -> None:
    """Find the model whose error bars suit your table, and write a report."""
    from aleator.cli.comparison import run_comparison

    for name in model or ():
        entry(name)
    if not re.fullmatch("random|cluster|range(:.+)?", split):
        raise InputError(
            f'--split is range:COLUMN, range, cluster or random, and not "{split}". For groups or '
            "a series, use --group or --time."
        )
    folder = OutputFolder(out, [table])
    folder.check([REPORT, SCORES])
    settings, reading, data = _read(context)
    flags.say(_doubts_and_notes(data))
    run_comparison(settings, reading, model, folder, cores, Split.from_text(split))
    print(f"Wrote {out / REPORT} and {out / SCORES}")


@flags.including(flags.batches, flags.reading, flags.selecting)
def basis(
    context: typer.Context,
    table: flags.TablePath,
    target: flags.Target,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For report.html and basis.csv.")],
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Tells conditions apart. May be repeated. By default, all whose values repeat.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Make the table of B- and A-basis values, with a line for each test condition."""
    if len(target) > 1:
        raise InputError("basis takes one --target. Run it once for each.")
    folder = OutputFolder(out, [table])
    folder.check([REPORT, BASIS])

    from aleator.cli.basis import basis_files
    from aleator.data.sets.user_table import read

    reading = read(table, _settings(context))
    flags.say(reading.notes)
    with folder.reserved():
        folder.write(basis_files(reading, by or [], table.name))
    print(f"Wrote {out / REPORT} and {out / BASIS}")


@flags.including(flags.reading, flags.selecting)
def noise(
    context: typer.Context,
    table: flags.TablePath,
    target: flags.Target,
    method: Annotated[
        str, typer.Option(help="gp, or the HVBLL paper's Algorithm 1: neighbours or kmeans.")
    ] = "gp",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Estimate how much of the target's variance is noise, which no model can predict."""
    from aleator.noise import estimate_noise
    from aleator.transforms.imputation import Imputation

    if len(target) > 1:
        raise InputError("noise takes one --target. Leave the other targets out with --drop.")
    _, reading, data = _read(context)
    flags.say(_doubts_and_notes(data))
    if "censored" in data.extras:
        raise InputError(
            "noise needs measured targets, and some are censored. Use aleator compare."
        )
    level = estimate_noise(Imputation.learn(data.x).apply(data.x), data.y, method=method)  # type: ignore[arg-type]
    used = [
        n for n in reading.inputs if any(i == n or i.startswith(f"{n} = ") for i in data.inputs)
    ]
    result = {"rows": len(data.y), "target_mean": float(data.y.mean()), "inputs": used}
    if as_json:
        print(json.dumps(result | vars(level)))
        return
    share = level.e_noise / level.v_total
    print(f"e_noise  {level.e_noise:<10.4g} mean noise variance, {share:.0%} of the total")
    print(f"v_mean   {level.v_mean:<10.4g} variance of the mean: what the inputs explain")
    print(f"v_noise  {level.v_noise:<10.4g} variance of the noise's standard deviation")
    print(
        f"v_total  {level.v_total:<10.4g} variance of the target, whose mean is {data.y.mean():.6g}"
    )


@flags.including(flags.roles, flags.reading, flags.selecting)
def fit(
    context: typer.Context,
    table: flags.TablePath,
    target: flags.Target,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of: {', '.join(MODELS)}.")
    ] = "auto",
    rises_with: Annotated[
        list[str] | None,
        flags.option("COLUMN", "The target rises with this input. May be repeated."),
    ] = None,
    falls_with: Annotated[
        list[str] | None,
        flags.option("COLUMN", "The target falls with this input. May be repeated."),
    ] = None,
    law: Annotated[
        list[str] | None,
        flags.option(
            "COLUMN=LAW",
            "power, exponential, arrhenius_celsius or arrhenius_kelvin. May be repeated.",
        ),
    ] = None,
    conformal: Annotated[
        bool,
        typer.Option(
            "--conformal",
            help="Keep a quarter of the rows back, so that intervals have their stated coverage.",
        ),
    ] = False,
    infer_scale: Annotated[
        bool,
        typer.Option(
            "--infer-scale", help="Let any model choose the target's link and bounds, as auto does."
        ),
    ] = False,
    effort: Annotated[
        str | None, typer.Option(help="For auto: quick, normal or best.", show_default=False)
    ] = None,
    wild_values: Annotated[
        str | None,
        typer.Option(
            help="mistakes, if new rows will have none. Otherwise real.", show_default=False
        ),
    ] = None,
    limit: Annotated[
        float, typer.Option(help="Clip this share in each tail of every column.")
    ] = 0.0,
    keep_rows: Annotated[
        bool, typer.Option("--keep-rows", help="Write one file, which holds the training rows.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Also say what the model chose, such as its parts.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The random seed.")] = 0,
    device: Annotated[str, typer.Option(help="cpu, cuda, cuda:1 or auto.")] = "auto",
) -> None:
    """Fit a model to your table, and save it."""
    for output in [out] if keep_rows else [out, companion_of(out)]:
        check_output(output, table)
    entry(model)
    if model not in MODELS:
        raise InputError(f"{model} is not one of Aleator's models, so it cannot be saved.")
    settings, reading, data = _read(context)

    from aleator.cli.fit_summary import summary
    from aleator.data.sets.user_table import groups
    from aleator.decisions.answers import explanation
    from aleator.estimator import Regressor

    fraction = _CALIBRATION_FRACTION if conformal else 0.0
    chosen = {"effort": effort, "wild_values": wild_values} | (
        INFERRED_SCALE if infer_scale else {}
    )
    regressor = Regressor(
        model,
        settings={name: value for name, value in chosen.items() if value},
        bounds=settings.bounds or "default",
        monotone=flags.directions(rises_with, falls_with, list(reading.inputs)),
        laws=flags.laws(law, list(reading.inputs)),
        limit=limit,
        calibration_fraction=fraction,
        device=device,
        random_state=seed,
    )
    # A time that is no input still says which rows are held out together.
    time = (
        reading.time.name
        if reading.time is not None and reading.time.name in reading.inputs
        else None
    )
    y = reading.targets if len(reading.targets.columns) > 1 else reading.target
    with flags.saying_warnings(), ExitStack() as afterwards:
        # Also if the fit fails, as a misread table may be why.
        afterwards.callback(flags.say, _doubts_and_notes(data))
        with flags.waiting(f"Fitting {model}"):
            regressor.fit(
                reading.inputs,
                y,
                None if time else groups(reading),
                time=time,
                sample_weight=reading.weight,
                censored=reading.sides,
                counts=reading.count,
            )
            table_fit = regressor.fitted_
            table_fit.reading = reading.remembered.model_dump(mode="json", exclude_defaults=True)
            regressor.save(out, keep_rows)
        for line in summary(table_fit.whole("A summary"), reading):
            print(flags.printable(line), flush=True)
    flags.say(filter(None, [explanation(table_fit, details)]))
    if keep_rows:
        print(f"Wrote {out}, which holds your rows.")
    else:
        print(f"Wrote {out}, the file to share. Keep {companion_of(out)}, which holds your rows.")
