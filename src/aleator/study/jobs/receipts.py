"""A training job's only declared output: the list of the cells that it left in the store.

Cells are not outputs themselves, since Snakemake deletes the outputs of a job that fails.
"""

import json
import os
from pathlib import Path

from aleator.core.files import write_text
from aleator.study.planning.batches import CellBatch
from aleator.study.planning.plan import Plan


def write_receipt(plan: Plan, batch: CellBatch) -> None:
    write_text(plan.receipt_path(batch), json.dumps([cell.key for cell in batch.cells]))


def settle_receipts(plan: Plan) -> list[Path]:
    """Leave a receipt for just those batches that need no job. Returns damaged cells' files."""
    damaged = []
    for batch in plan.batches.values():
        receipt = plan.receipt_path(batch)
        if waiting := plan.sizing.waiting(batch):
            receipt.unlink(missing_ok=True)
            paths = (plan.store.path(cell.key) for cell in waiting if cell.key)
            damaged += [path for path in paths if path.exists()]
        elif not receipt.exists():
            # Other jobs trained its cells. It is as old as they are, or it would be scored again.
            write_receipt(plan, batch)
            newest = max(plan.store.path(str(cell.key)).stat().st_mtime for cell in batch.cells)
            os.utime(receipt, (newest, newest))
    return damaged
