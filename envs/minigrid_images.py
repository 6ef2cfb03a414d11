"""The spaces of MiniGrid's images, which it declares as intensities although they hold category codes."""

from itertools import zip_longest

import numpy as np
from gymnasium import spaces
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX

from tenure.envs.parts import named

DIRECTIONS = ("east", "south", "west", "north")


def _channels() -> dict[str, list[str]]:
    """The labels of each channel's codes. They are read late, as users add objects and colours to MiniGrid's tables."""
    channels = {}
    for channel, code_of in {"object": OBJECT_TO_IDX, "colour": COLOR_TO_IDX, "state": STATE_TO_IDX}.items():
        name_of = {code: name for name, code in code_of.items()}
        channels[channel] = [name_of.get(code, str(code)) for code in range(max(name_of) + 1)]
        channels[channel][0] += "/none" * (channel != "object")  # a cell with no colour or state has code 0
    return channels


def _place(column: int, row: int, size: int) -> str:
    """A cell of the view in words. The agent is at the middle of the last row, where its load is drawn."""
    ahead, right = size - 1 - row, column - size // 2
    parts = [f"ahead {ahead}"] if ahead else []
    if right:
        parts.append(f"{'right' if right > 0 else 'left'} {abs(right)}")
    return " ".join(parts) or "carried"


def _cells(shape: tuple[int, int], places: list[str], channels: dict[str, list[str]]) -> spaces.MultiDiscrete:
    return named(
        spaces.MultiDiscrete(np.tile(list(map(len, channels.values())), (*shape, 1))),
        [f"{place} {channel}" for place in places for channel in channels],
        list(channels.values()) * len(places),
    )


def view_space(size: int) -> spaces.MultiDiscrete:
    """The cells ahead of the agent: [size, size, (object, colour, state)]."""
    return _cells((size, size), [_place(x, y, size) for x, y in np.ndindex(size, size)], _channels())


def grid_space(width: int, height: int) -> spaces.MultiDiscrete:
    """Every cell: [width, height, (object, colour, state)]. The agent's state is its direction."""
    channels = _channels()
    states = ["/".join(filter(None, meanings)) for meanings in zip_longest(channels["state"], DIRECTIONS)]
    places = [f"column {x} row {y}" for x, y in np.ndindex(width, height)]
    return _cells((width, height), places, channels | {"state": states})


def one_hot_space(cells: spaces.MultiDiscrete) -> spaces.MultiBinary:
    """A bit for each code of each cell: [width, height, codes]."""
    entries = zip(vars(cells)["names"], vars(cells)["labels"], strict=True)
    names = [f"{name} {label}" for name, labels in entries for label in labels]
    bits = spaces.MultiBinary([*cells.nvec.shape[:2], int(cells.nvec[0, 0].sum())])
    return named(bits, names, [("off", "on")] * len(names))
