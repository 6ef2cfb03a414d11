"""A CSV file as a table of text. Rows are numbered as a spreadsheet numbers them."""

import re
import warnings
from pathlib import Path

import pandas as pd

from tenure.conf.settings import SEPARATORS, WatchSettings
from tenure.scripts.run.errors import RunError

_QUOTE_REMEDY = 'remove it, or write the cell in quotes with its own quote doubled, as """"'


def read_cells(settings: WatchSettings) -> pd.DataFrame:
    """The cells as text, by row number and column name, without empty columns or empty rows at the end."""
    try:
        table = pd.read_csv(
            Path(settings.csv).expanduser(),
            sep=SEPARATORS[settings.separator],
            encoding=settings.encoding,
            skiprows=settings.header_row - 1,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (UnicodeError, LookupError) as error:
        raise RunError(f"{settings.csv} is not in the encoding {settings.encoding}: set encoding ({error})") from None
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            where = f"{settings.csv}: a quote in row {int(unclosed[1]) + 1}"
            raise RunError(f"{where} is never closed: {_QUOTE_REMEDY}") from None
        raise RunError(
            f"{settings.csv} is not a table ({str(error).strip()}): check separator, header_row and its quotes"
        ) from None
    table.index += settings.header_row
    _check_quotes(table := table.fillna(""), settings)
    table = table.apply(lambda column: column.str.strip())
    filled = table != ""
    table = table.loc[filled.any(axis=1)[::-1].cummax()[::-1], filled.any()]
    if table.empty:
        raise RunError(f"{settings.csv} is empty")
    names = [name or f"column_{place + 1}" for place, name in table.iloc[0].items()]
    for name, given in zip(names, table.iloc[0], strict=True):
        where = f"{settings.csv}: row {settings.header_row}"
        if not given and name not in settings.ignore:
            raise RunError(f"{where} has no name for {name}: give it one, set header_row, or add ignore=[{name}]")
        if names.count(name) > 1:
            raise RunError(f"{where} names two columns {name!r}")
    return table.iloc[1:].set_axis(names, axis=1)


def _check_quotes(table: pd.DataFrame, settings: WatchSettings) -> None:
    """A quoted cell may hold line breaks, so two stray quotes make one cell of all the rows between them."""
    separator, extra = SEPARATORS[settings.separator], 0
    joiner = " " if settings.separator == "space" else separator
    broken = table[table.apply(lambda column: column.str.contains("[\r\n]")).any(axis=1)]
    for row, cells in zip(broken.index, broken.to_numpy().tolist(), strict=True):
        lines = re.split(r"\r\n?|\n", joiner.join(cells))
        span = f"{settings.csv}: a quote in line {row + extra} is not closed until line {row + extra + len(lines) - 1}"
        widths = [len(line.split(None if joiner == " " else joiner)) for line in lines if line]
        if min(widths, default=0) >= table.shape[1]:  # each line would be a row by itself
            raise RunError(f"{span}, which hides the rows between: {_QUOTE_REMEDY}")
        if not extra:
            warnings.warn(f"{span}, so those lines are read as one row ({len(broken):,} such in all)", stacklevel=1)
        extra += len(lines) - 1
