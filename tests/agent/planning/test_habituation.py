"""An action that failed is avoided in the next episode."""

import pytest

from ..support import TABULAR, build


@pytest.mark.parametrize("last_observation", [0, 1], ids=["repeated", "new"])
@pytest.mark.parametrize("reward", [0.0, 1.0], ids=["unpaid", "paid"])
def test_only_an_unpaid_end_counts_against_its_action(reward, last_observation):
    agent = build(3, 2, TABULAR)
    agent.start(2)
    action = agent.step(0.0, 0, False, False)
    agent.step(reward, last_observation, True, False)
    again = agent.start(0) == action
    assert agent.habituation.repeats[agent.habituation.here, action] == again + (not reward)
