"""Running a study's notebook, which starts with `results` and `show` defined."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import jupytext
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat.v4 import new_code_cell
from traitlets.config import Config

from aleator.core.files import atomic
from aleator.study.config.schema import Study
from aleator.study.planning.plan import Plan, notebook_file

_KERNEL = {"name": "python3", "language": "python", "display_name": "Python"}
_FIRST_CELL = """\
from aleator.report.page.blocks import show
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)"""


class _ThisPython(AsyncKernelManager):
    """A kernel in this Python. A registered one, even python3, may be another environment's."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=command, language="python")

    async def shutdown_kernel(  # type: ignore[override]
        self, now: bool = False, restart: bool = False
    ) -> None:
        """Jupyter's method interrupts the kernel first, which at times makes it print an error."""
        await self.request_shutdown(restart)
        await self.finish_shutdown(restart=restart)
        await self.cleanup_resources(restart)


def run_notebook(
    plan: Plan,
    study: Study,
    tables: Sequence[tuple[Path, Path]],
    output: Path,
    partial: bool = False,
) -> None:
    """`tables` has the paths of the scores and noise levels of each study that it shows.

    With `partial`, a cell that fails for want of results does not stop the later ones.
    """
    notebook = jupytext.read(notebook_file(study.notebook))
    notebook.metadata["kernelspec"] = _KERNEL
    parameters = {
        "plan": str(plan.path),
        "study": study.name,
        "scores": [str(scores) for scores, _ in tables],
        "noise": [str(noise) for _, noise in tables],
    }
    if not any("parameters" in cell.metadata.get("tags", ()) for cell in notebook.cells):
        # Papermill puts the values after the cell with this tag, which must name them.
        names = "\n".join(f"{name} = None" for name in parameters)
        tagged = new_code_cell(names, metadata={"tags": ["parameters"]})
        notebook.cells[:0] = [tagged, new_code_cell(_FIRST_CELL)]
    if partial:
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", []).append("raises-exception")
    with tempfile.TemporaryDirectory() as scratch, atomic(output) as temporary:
        source = Path(scratch) / "source.ipynb"
        jupytext.write(notebook, source)
        # Sockets in a private folder: kernels that start at once can pick the same TCP port.
        sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": f"{scratch}/kernel"}
        transport = Config({"KernelManager": sockets})
        # Papermill raises at the end even for errors that a cell's tag allows.
        with suppress(papermill.PapermillExecutionError) if partial else nullcontext():
            papermill.execute_notebook(
                source,
                temporary,
                parameters,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                config=transport,
                kernel_manager_class=_ThisPython,
            )
