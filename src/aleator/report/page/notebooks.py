"""Running a study's notebook."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import jupytext
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from traitlets.config import Config

from aleator.core.files import atomic
from aleator.study.config.schema import Study
from aleator.study.planning.plan import Plan, notebook_file


class _ThisPython(AsyncKernelManager):
    """A registered kernel, even the one called python3, may be another environment's."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=command, language="python")

    async def shutdown_kernel(  # type: ignore[override]
        self, now: bool = False, restart: bool = False
    ) -> None:
        """Jupyter's own interrupts the kernel first, which at times makes it print an error."""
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
    notebook.metadata["kernelspec"] = {
        "name": "python3",
        "language": "python",
        "display_name": "Python",
    }
    if partial:
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", []).append("raises-exception")
    parameters = {
        "plan": str(plan.path),
        "study": study.name,
        "scores": [str(scores) for scores, _ in tables],
        "noise": [str(noise) for _, noise in tables],
    }
    with tempfile.TemporaryDirectory() as scratch, atomic(output) as temporary:
        source = Path(scratch) / "source.ipynb"
        jupytext.write(notebook, source)
        # Sockets in a private folder: kernels that start at once can pick the same TCP port.
        transport = Config({"KernelManager": {"transport": "ipc", "ip": f"{scratch}/kernel"}})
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
