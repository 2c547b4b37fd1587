"""Running a study's notebook."""

import tempfile
from pathlib import Path

import jupytext
import papermill
from traitlets.config import Config

from aleator.files import atomic
from aleator.study.config import Study
from aleator.study.plan import Plan, notebook_file


def run_notebook(
    plan: Plan, study: Study, scores: Path, noise: Path, output: Path, partial: bool = False
) -> None:
    """With `partial`, a cell that fails for want of results does not stop the later ones."""
    notebook = jupytext.read(notebook_file(study.notebook))
    notebook.metadata["kernelspec"] = {
        "name": "python3",
        "language": "python",
        "display_name": "Python",
    }
    if partial:
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", []).append("raises-exception")
    parameters = {"plan": plan.path, "study": study.name, "scores": scores, "noise": noise}
    with tempfile.TemporaryDirectory() as scratch, atomic(output) as temporary:
        source = Path(scratch) / "source.ipynb"
        jupytext.write(notebook, source)
        # Sockets in a private folder: kernels that start at once can pick the same TCP port.
        transport = Config({"KernelManager": {"transport": "ipc", "ip": f"{scratch}/kernel"}})
        executed = papermill.execute_notebook(
            source,
            None,
            {name: str(value) for name, value in parameters.items()},
            progress_bar=False,
            start_timeout=300,
            config=transport,
        )
        jupytext.write(executed, temporary, fmt="ipynb")
