"""How large a table may be."""

from hhv_codegen.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000


def check_size(source: str, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    for count, limit, what in (
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{source} has {count:,} {what}, and the limit is {limit:,}. Split it.")
