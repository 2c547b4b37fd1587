"""The kernel that runs a notebook."""

import signal

import nbformat
from jupyter_client.provisioning import LocalProvisioner
from nbclient import NotebookClient

from aleator.report.page.notebooks import _ThisPython


def test_a_kernel_ends_without_being_interrupted(monkeypatch):
    signals, processes = [], []
    send, launch = LocalProvisioner.send_signal, LocalProvisioner.launch_kernel

    async def sending(self, signum):
        signals.append(signum)
        await send(self, signum)

    async def launching(self, *args, **kwargs):
        connection = await launch(self, *args, **kwargs)
        processes.append(self.process)
        return connection

    monkeypatch.setattr(LocalProvisioner, "send_signal", sending)
    monkeypatch.setattr(LocalProvisioner, "launch_kernel", launching)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")])
    NotebookClient(notebook, kernel_manager_class=_ThisPython, startup_timeout=300).execute()

    assert notebook.cells[0].outputs[0].data["text/plain"] == "42"
    assert signal.SIGINT not in signals
    assert [process.poll() is not None for process in processes] == [True]
