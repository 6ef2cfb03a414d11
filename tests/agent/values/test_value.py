"""Learned values against closed forms."""

import numpy as np
import pytest

from ..support import TABULAR, build, features

DISCOUNT = 0.8


def values(agent):
    return np.array([agent.value.predict(features(agent, s)) for s in range(agent.observation_space.n)])


def chain_agent(backups):
    return build(4, 1, TABULAR, discount=DISCOUNT, planning={"backups": backups})


@pytest.mark.parametrize("backups", [0, 4])
@pytest.mark.parametrize("learning", [True, False])
def test_episodic_values_are_the_discounted_returns(backups, learning):
    agent = chain_agent(backups).train(learning)
    for _ in range(500):
        agent.watch([0, 1, 2, 3], [-1, 0, 2], [0, 0, 0], terminated=True)
    exact = [-1 + 2 * DISCOUNT**2, 2 * DISCOUNT, 2]
    assert np.allclose(values(agent)[:3], exact, atol=0.05) == learning


@pytest.mark.parametrize("backups", [0, 4])
@pytest.mark.parametrize("terminated", [False, True])
def test_a_truncation_bootstraps_and_a_termination_does_not(backups, terminated):
    """Episodes of 0 → 1 end there, for nothing; others show that 1 is worth 1."""
    agent = chain_agent(backups)
    for _ in range(500):
        agent.start(0)
        assert agent.step(0.0, 1, terminated, not terminated) is None
        agent.start(1)
        agent.step(1.0, 2, True, False)
    assert values(agent)[:2] == pytest.approx([0 if terminated else DISCOUNT, 1], abs=0.05)


@pytest.mark.parametrize("backups", [0, 4])
@pytest.mark.parametrize("ending", ["truncated", "abandoned", "no reset"])
def test_the_jump_to_a_reset_is_never_learned(backups, ending):
    """State 1 loops and pays nothing. Only a reset, or the real step of the control, leads on to 2, which pays."""
    agent = chain_agent(backups)
    for _ in range(500):
        agent.start(1)
        agent.step(0.0, 1, False, ending == "truncated")
        agent.step(0.0, 2, False, False) if ending == "no reset" else agent.start(2)
        agent.step(1.0, 3, True, False)
    chance = agent.models.project(0, features(agent, 1))[agent.tenure.place[features(agent, 2)[1]]]
    if ending == "no reset":
        assert chance > 0.2 and values(agent)[1] > 0.2
    else:
        assert chance < 0.02 and abs(values(agent)[1]) < 0.05


@pytest.mark.filterwarnings("ignore:no episode has ended")
@pytest.mark.parametrize("backups", [0, 4])
@pytest.mark.parametrize("objective", ["average", "episodic"])
def test_the_average_objective_learns_the_rate_and_the_differential_values(backups, objective):
    """Round a ring that pays 4 on leaving state 3, the rate is 1, and so each state is worth 1 more than the last."""
    agent, laps = build(4, 1, TABULAR, objective=objective, discount=0.5, planning={"backups": backups}), 5000
    agent.watch([0, 1, 2, 3] * laps + [0], [0, 0, 0, 4] * laps, [0] * 4 * laps)
    assert (agent.statistics()["value/reward_rate"] == pytest.approx(1, abs=0.05)) == (objective == "average")
    assert np.allclose(np.diff(values(agent)), 1, atol=0.1) == (objective == "average")
