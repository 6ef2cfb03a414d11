"""A run's CSV files, which are cut back to a checkpoint when it resumes."""

import csv
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


class Mismatch(ValueError):
    """A table does not have the rows that its run wrote."""


def kept_rows(path: Path, through: int) -> Iterator[dict[str, str]]:
    """The rows whose first cell is at most `through`. What follows them may have been torn by a crash."""
    if not path.exists():
        return
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        reader, last, ended, torn = csv.reader(file), 0, False, 0
        try:
            header = next(reader, [])
            for cells in filter(any, reader):
                count = int(cells[0]) if len(cells) > 1 and cells[0].isdecimal() else None
                if torn or (count is not None and count <= through and (ended or count <= last)):
                    raise Mismatch(f"line {torn or reader.line_num} is not as the run wrote it")
                if count is None and not ended:
                    torn = reader.line_num
                elif count is None or count > through:
                    ended = True
                else:
                    last = count
                    yield dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        except csv.Error as error:
            if not ended:
                raise Mismatch(f"line {reader.line_num} is not as the run wrote it") from error


def digest(rows: Iterable[dict[str, Any]], earlier: int = 0) -> int:
    """A checksum of the values, whatever the file's quotes, line ends, empty columns and spelling of numbers."""
    for row in rows:
        cells = sorted((name, _value(cell)) for name, cell in row.items() if cell is not None and cell != "")
        earlier = zlib.crc32(repr(cells).encode(), earlier)
    return earlier


def _value(cell: Any) -> float | str:
    try:
        return float(cell) + 0.0  # which makes -0.0 into 0.0, as a spreadsheet does
    except ValueError:
        return str(cell)


class StepTable:
    """A CSV file whose first column is an increasing count. Opening it drops the rows after `keep_through`.

    Attributes:
        digest: of the rows that a resume from here would keep.
    """

    def __init__(self, path: Path, columns: list[str], keep_through: int) -> None:
        self._path, self.digest = path, 0
        self._columns = list(next(kept_rows(path, keep_through), columns))
        self._rewrite(map(self._kept, kept_rows(path, keep_through)))

    def append(self, row: dict[str, Any], provisional: bool = False) -> None:
        if new := [name for name in row if name not in self._columns]:
            self.close()
            self._columns = self._columns + new
            with self._path.open(newline="", encoding="utf-8") as narrow:
                self._rewrite(csv.DictReader(narrow))
        self._writer.writerow(row)
        if not provisional:
            self.digest = digest([row], self.digest)

    def flush(self) -> None:
        self._file.flush()

    def sync(self) -> None:
        self.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _kept(self, row: dict[str, str]) -> dict[str, Any]:
        self.digest = digest([row], self.digest)
        return {**row, "return": _value(row["return"])} if "return" in row else row  # a spreadsheet writes 1.0 as 1

    def _rewrite(self, rows: Iterable[dict[str, Any]]) -> None:
        partial = self._path.with_name(f".{self._path.name}.partial")
        self._file = partial.open("w", newline="", encoding="utf-8")
        self._writer = csv.DictWriter(self._file, self._columns, lineterminator="\n")
        self._writer.writeheader()
        self._writer.writerows(rows)
        self.sync()
        partial.replace(self._path)
