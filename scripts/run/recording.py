"""A recorded stream, read from a CSV file. Rows are numbered as a spreadsheet numbers them."""

import re
import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import Space, spaces

from tenure.agent.spaces.actions import MAX_ACTIONS
from tenure.agent.spaces.description import CODES, FEW_VALUES
from tenure.conf.settings import DECIMALS, WatchSettings
from tenure.envs.parts import named
from tenure.scripts.run.cells import read_cells
from tenure.scripts.run.errors import RunError

_LARGEST_CODE = 2**53  # up to which a float holds every whole number
_FILLED = 0.75  # action codes that fill so much of their range are that range, with some actions not yet taken


class Recording:
    """Every cell is checked when this is built. `episodes` are ranges of positions, and `rows` their numbers."""

    def __init__(self, settings: WatchSettings) -> None:
        self._file, self._decimal = settings.csv, DECIMALS[settings.decimal]
        self._by_index = any(max(asked.action, asked.response) >= 0 for asked in settings.agent.predictions.values())
        self._cells = cells = read_cells(settings)
        roles = {"reward": [settings.reward], "action": [settings.action], "episode": [settings.episode]}
        special = {name: key for key, names in (roles | {"ignore": settings.ignore}).items() for name in names if name}
        for name, key in special.items():
            self._require_column(name, f"{key}: ")
        self._observed = [name for name in cells if name not in special]
        if not self._observed:
            raise RunError(f"{self._file} has no column left to observe")
        self.rows: list[int] = cells.index.tolist()
        last = np.arange(len(cells)) == len(cells) - 1
        self._refuse_units()
        if settings.episode:
            labels = cells[settings.episode]
            self._refuse(settings.episode, labels == "", "")
            last |= (labels != labels.shift(-1)).to_numpy()
        self.episodes = [range(*ends) for ends in pairwise([0, *(np.flatnonzero(last) + 1).tolist()])]
        self._values = {name: self._numbers(name) for name in self._observed}
        self.rewards = self._numbers(settings.reward, last) if settings.reward else np.zeros(len(cells))
        self._action, self._acted = settings.action, ~last
        self.actions = self._numbers(settings.action, last) if settings.action else None
        if settings.action and self.actions is not None:
            self._refuse(settings.action, self._acted & ~_is_code(self.actions), "an action is a whole number")
        if len(self.episodes) == len(cells):
            raise RunError(f"{self._file} has no step to learn from: that takes two rows of one episode")
        if lone := [self.rows[episode.start] for episode in self.episodes if len(episode) == 1]:
            warnings.warn(f"row {lone[0]} is an episode by itself; is its {settings.episode!r} mistyped?", stacklevel=1)
        if unused := [self.rows[k] for k in np.flatnonzero(last & (self.rewards != 0))]:
            warnings.warn(
                f"the reward in row {unused[0]} is not learned, as no observation of its episode follows it; "
                "end each episode with a row for its last observation",
                stacklevel=1,
            )

    def spaces(self) -> tuple[Space, Space]:
        """A column of whole numbers in a small range is categories, and any other is real."""
        ranges = {
            name: (int(values.min()), int(np.ptp(values)) + 1)
            for name, values in self._values.items()
            if _is_code(values).all() and np.ptp(values) < FEW_VALUES
        }
        parts: dict[str, Space] = {}
        if ranges:
            starts, counts = zip(*ranges.values(), strict=True)
            parts["categories"] = named(spaces.MultiDiscrete(list(counts), start=list(starts)), list(ranges))
        if reals := [name for name in self._values if name not in ranges]:
            parts["reals"] = named(spaces.Box(-np.inf, np.inf, (len(reals),), np.float64), reals)
        return spaces.Dict(parts), self._action_space()

    def _action_space(self) -> Space:
        """An action for each code. A question's index counts from the least code, so it keeps the gaps if they fit."""
        codes = [0] if self.actions is None else np.unique(self.actions[self._acted]).astype(int).tolist()
        span = codes[-1] - codes[0] + 1
        if span <= MAX_ACTIONS and (self._by_index or len(codes) >= _FILLED * span):
            return spaces.Discrete(span, start=codes[0])
        if len(codes) > MAX_ACTIONS:
            raise RunError(
                f"{self._file}: column {self._action!r} holds {len(codes):,} different actions, over the limit of "
                f"{MAX_ACTIONS}; group them, or leave out action"
            )
        space: Space = spaces.Discrete(len(codes))
        vars(space)[CODES] = codes
        return space

    def fit(self, observation_space: Any, action_space: Any) -> None:
        """Checks the cells against an agent's spaces, and lays them out as its observations."""
        parts = dict(observation_space) if isinstance(observation_space, spaces.Dict) else {}
        if not parts or not set(parts) <= {"categories", "reals"} or not isinstance(action_space, spaces.Discrete):
            raise RunError("init must be an agent that tenure-watch trained")
        names = {key: vars(part)["names"] for key, part in parts.items()}
        if differing := {name for part in names.values() for name in part} ^ set(self._observed):
            raise RunError(f"{self._file} and the agent differ in the columns {', '.join(sorted(differing))}")
        if isinstance(categories := parts.get("categories"), spaces.MultiDiscrete):
            for name, start, count in zip(names["categories"], categories.start, categories.nvec, strict=True):
                self._require_range(name, self._values[name], start, count)
        if self._action and self.actions is not None:
            if codes := getattr(action_space, CODES, None):
                unknown = self._acted & ~np.isin(self.actions, codes)
                self._refuse(self._action, unknown, f"the agent knows only the actions {', '.join(map(str, codes))}")
            else:
                taken = np.where(self._acted, self.actions, action_space.start)
                self._require_range(self._action, taken, action_space.start, action_space.n)
        self._parts = {key: np.stack([self._values[name] for name in part], 1) for key, part in names.items()}

    def observations(self, episode: range) -> Iterator[dict[str, np.ndarray]]:
        return ({key: part[k] for key, part in self._parts.items()} for k in episode)

    def _refuse_units(self) -> None:
        first = self._cells[self._observed].iloc[:2].apply(lambda column: column.str.match(r"[-+.,]*\d"))
        if len(first) == 2 and not first.iloc[0].any() and first.iloc[1].all() and len(self._observed) > 1:
            where = f"{self._file}: row {self.rows[0]} has no number"
            raise RunError(f"{where}; if it holds units or a second row of names, delete it")

    def _require_column(self, name: str, context: str) -> None:
        if name not in self._cells:
            folded = {column.casefold(): column for column in self._cells}
            close = [folded[match] for match in get_close_matches(name.casefold(), folded)]
            likely = " or ".join(map(repr, close or list(self._cells)[:10]))
            hint = "; if that is several columns, set separator" if self._cells.shape[1] == 1 else ""
            raise RunError(f"{context}{self._file} has no column {name!r}; did you mean {likely}?{hint}")

    def _require_range(self, name: str, values: np.ndarray, start: Any, count: Any) -> None:
        known = np.isin(values, np.arange(start, start + count))
        self._refuse(name, ~known, f"the agent knows only the whole numbers {start} to {start + count - 1} there")

    def _numbers(self, name: str, optional: Any = False) -> np.ndarray:
        """A column's values. An `optional` cell may be empty, and then reads as 0."""
        cells = self._cells[name]
        text = cells.mask(optional & (cells == ""), "0").str.replace("\N{MINUS SIGN}", "-")
        if self._decimal != ".":  # a point could be a thousands separator, so it becomes no number at all
            text = text.str.replace(".", "?").str.replace(self._decimal, ".")
        values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
        if (bad := ~np.isfinite(values)).any():
            self._refuse(name, bad, _not_a_number(cells[bad].iloc[0], bad.all()))
        return values

    def _refuse(self, name: str, bad: Any, reason: str) -> None:
        if len(cells := self._cells[name][np.asarray(bad)]):
            fault = f"holds {cells.iloc[0][:40]!r}: {reason}" if cells.iloc[0] else "is empty: fill the gap"
            others = f" ({len(cells):,} such cells in that column)" if len(cells) > 1 else ""
            raise RunError(f"{self._file}: row {cells.index[0]}, column {name!r} {fault}{others}")


def _not_a_number(cell: str, whole_column: bool) -> str:
    if re.fullmatch(r"[-+]?\d+([.,'\s]\d+)+", cell):
        return "set decimal if that is its decimal mark, and save numbers with no thousands separator"
    if whole_column:
        return "no cell there is a number; name the column in ignore, or set separator if it is several"
    return "that is not a finite number; write it as one, such as -1.5"


def _is_code(values: np.ndarray) -> np.ndarray:
    return (values == values.round()) & (abs(values) < _LARGEST_CODE)
