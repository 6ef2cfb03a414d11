"""Relations on a grid."""

import numpy as np
import pytest
from gymnasium import spaces

from tenure.agent import analysis

from ..support import build

SIDE = 12
ROOMY = {"state": {"capacity": 0, "places": 64}}
SPACES = {"channels": spaces.MultiBinary([SIDE, SIDE, 2]), "codes": spaces.MultiDiscrete(np.full((SIDE, SIDE), 3))}


def board(space, player, coin):
    grid = np.zeros(space.shape, space.dtype)
    if grid.ndim == 3:
        grid[(*player, 0)] = grid[(*coin, 1)] = 1
    else:
        grid[player], grid[coin] = 1, 2
    return grid


def accuracy(agent, rows, episodes):
    """A coin lies beside the player, who is in one of these rows. Naming its side pays."""
    random, right = np.random.default_rng(0), []
    for _ in range(episodes):
        row, column, side = random.choice(rows), random.integers(1, SIDE - 1), random.integers(2)
        seen = board(agent.observation_space, (row, column), (row, column + 2 * side - 1))
        right.append(agent.start(seen) == side)
        agent.step(float(right[-1]), seen, True, False)
    return np.mean(right)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("relations", [32, 0])
def test_what_is_learned_in_some_rows_holds_in_the_others_only_with_relations(space, relations):
    agent = build(SPACES[space], 2, ROOMY, state={"relations": relations})
    accuracy(agent, range(6), 1500)
    assert (accuracy(agent.eval(), range(6, SIDE), 200) > 0.9) == bool(relations)


def test_a_relation_is_put_into_words_and_gets_tenure():
    agent = build(SPACES["codes"], 2, ROOMY, state={"relations": 32})
    accuracy(agent, range(SIDE), 1500)
    found = analysis.features(agent).query("kind == 'relation'").set_index("definition")
    assert {"obs[:,:]=2 at [+0,+1] from obs[:,:]=1", "obs[:,:]=2 at [+0,-1] from obs[:,:]=1"} <= set(found.index)
    assert found["tenured"].any()


def test_an_observation_that_is_no_grid_has_no_relations():
    assert build(spaces.MultiBinary(100), 2).relations.count == 0 < build(SPACES["codes"], 2).relations.count
