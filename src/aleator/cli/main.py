"""The list of commands. Each imports what it needs when it runs, so that --help is quick."""

from collections.abc import Callable

import typer

from aleator.cli import answers, studies, tables, workflow
from aleator.core.errors import plain_errors
from aleator.core.stopping import stoppable

app = typer.Typer(
    help="Find out which regression model's error bars you can trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    *(tables.compare, tables.noise, tables.fit, tables.basis),
    *(answers.predict, answers.solve, answers.check, answers.suggest),
    *(answers.explain, answers.export),
)
for command in _COMMANDS:
    app.command()(command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    workflow.run
)
app.command()(workflow.init)
for study_command in (studies.status, studies.doctor, studies.report, studies.clean):
    app.command(context_settings={"allow_extra_args": True})(study_command)


def main() -> None:
    with stoppable(), plain_errors():
        app(prog_name="aleator")
