"""A training job's only declared output: the list of the cells that it left in the store.

Cells are not outputs themselves, since Snakemake deletes the outputs of a job that fails.
"""

import json
from pathlib import Path

from aleator.files import write_text
from aleator.study.batches import Batch
from aleator.study.plan import Plan


def write_receipt(plan: Plan, batch: Batch) -> None:
    sizes = {cell.key: plan.store.path(cell.key).stat().st_size for cell in batch.cells if cell.key}
    write_text(plan.receipt_path(batch), json.dumps(sizes))


def withdraw_stale_receipts(plan: Plan) -> list[Path]:
    """Remove each receipt that lists a cell that is gone or cut short. Returns the cut files."""
    damaged = []
    for batch in plan.batches.values():
        receipt = plan.receipt_path(batch)
        if not receipt.exists():
            continue
        try:
            sizes = json.loads(receipt.read_bytes())
        except ValueError:
            sizes = {}
        for key in (cell.key for cell in batch.cells):
            path = plan.store.path(key or "none")
            if not path.exists() or path.stat().st_size != sizes.get(key):
                receipt.unlink(missing_ok=True)
                if key and path.exists() and not plan.store.has(key):
                    damaged.append(path)
    return damaged
