"""Long delays, counts and matches, against their definitions."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from tenure.agent import analysis
from tenure.agent.kernels.primitives import LAGGED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, BIAS, NEVER
from tenure.agent.state.registers import COUNT, DELAY, LONGEST_DELAY, SAME

from ..support import build

STREAM = np.random.default_rng(0).integers(3, size=(100, 2))


def outputs(literals, reset, hold):
    """A unit's definition and its outputs on the stream, which must be the same online and in a batch.

    A literal is (the index of an input feature, its lag).
    """
    agent = build(spaces.MultiDiscrete([3, 3]), 1).eval()
    wired = [PER_FEATURE * (agent.state.first_input + i) + lag for i, lag in literals]
    i = agent.nursery.add(torch.tensor(wired + [ALWAYS] * (4 - len(wired))), reset(agent.state.first_input), hold)
    online = []
    for t, seen in enumerate(STREAM):
        agent.step(0, seen, False, False) if t else agent.start(seen)
        online.append(bool(agent.state.present().on[0, i]))
    assert online == analysis.replay(agent, list(STREAM)).features[int(agent.pool.ids[i])].tolist()
    return analysis.features(agent).set_index("slot").loc[i, "definition"], online


@pytest.mark.parametrize("steps", [2, LONGEST_DELAY])
def test_a_delay(steps):
    words, on = outputs([(1, 0)], lambda _: NEVER, DELAY + steps)
    assert words == f"(obs[0]=1) {steps} steps ago" and on == [False] * steps + list(STREAM[:-steps, 0] == 1)


def test_a_count():
    words, on = outputs([(1, 0)], lambda _: NEVER, COUNT + 7)
    assert words == "obs[0]=1 at least 7 times" and on == list((STREAM[:, 0] == 1).cumsum() >= 7)


def test_a_match_with_the_step_before():
    words, on = outputs([(0, LAGGED), (3, 0)], lambda _: PER_FEATURE * BIAS + LAGGED, SAME + 3)
    assert words == "obs[1] the same as obs[0] 1 step ago" and on == [False, *(STREAM[1:, 1] == STREAM[:-1, 0])]


def test_a_match_with_a_remembered_symbol():
    _, on = outputs([(0, LAGGED), (0, 0)], lambda first: PER_FEATURE * (first + 5) + LAGGED, SAME + 3)
    kept, expected = None, []
    for symbol, gate in STREAM:
        expected.append(symbol == kept)
        kept = symbol if gate == 2 else kept
    assert on == expected
