"""A program that prints the rows and columns of a workbook's sheets: all, or the one named.

The reader sets aside memory for every cell up to the furthest, and ends its process if there is
none. So it is tried here first, with a limit.
"""

import json
import sys

from python_calamine import CalamineError, CalamineWorkbook

_MAX_BYTES = 2 * 2**30

if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (min(hard % 2**64, _MAX_BYTES), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
        names = [name for name in book.sheet_names if name in sys.argv[1:]] or book.sheet_names
        sheets = ((name, book.get_sheet_by_name(name)) for name in names)
        print(json.dumps({name: [s.height, s.width, s.end or (0, 0)] for name, s in sheets}))
    except CalamineError as error:
        print(json.dumps(str(error)))
