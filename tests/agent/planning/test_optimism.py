"""What the agent hopes for, and what it makes of a source of reward that ends."""

import numpy as np
import pytest

from ..support import TABULAR, build, features

CELLS = 30


def walk_line(agent, steps, goal=None):
    """Along a line from cell 0, where `goal` pays and sends the agent back. Returns the cells visited."""
    cells, action = [0], agent.start(0)
    for _ in range(steps):
        cell = min(max(cells[-1] + 2 * action - 1, 0), CELLS - 1)
        cells.append(0 if cell == goal else cell)
        action = agent.step(float(cell == goal), cells[-1], False, False)
    return cells


def line_agent(**settings):
    return build(CELLS, 2, TABULAR, state={"places": CELLS + 1}, objective="average", **settings)


@pytest.mark.parametrize("backups", [4, 0])
def test_hope_keeps_the_agent_touring_before_any_reward_and_leaves_v_at_zero(backups):
    agent = line_agent(planning={"backups": backups})
    walk_line(agent, 300)
    assert (len(set(walk_line(agent, 3 * CELLS))) > 0.9 * CELLS) == (backups > 0)
    assert not agent.value.gvf.weights.any() and agent.optimism.gvf.weights.any()


def test_hope_yields_to_real_value_and_returns_when_that_is_lost():
    agent = line_agent()
    assert max(walk_line(agent, 1500, goal=5)[-300:]) < 10
    assert agent.sources.lost() < 0.01 and agent.optimism.weight() == pytest.approx(1, abs=0.01)
    assert max(walk_line(agent, 300)) == CELLS - 1
    assert agent.statistics()["value/lost_income"] > 0.8 and agent.optimism.weight() > 10


@pytest.mark.parametrize("chance", [1.0, 0.5])
def test_one_miss_ends_a_source_only_if_it_has_always_paid(chance):
    agent, random = build(2, 1, TABULAR), np.random.default_rng(0)
    for reward in (*(random.random(200) < chance), 1, 0):
        agent.watch([0, 1], [float(reward)], [0], terminated=True)
    assert (agent.sources.lost() > 0.5) == (chance == 1)
    for _ in range(40):
        agent.watch([0, 1], [0.0], [0], terminated=True)
    assert agent.sources.lost() > 0.8


@pytest.mark.parametrize("fickle", [False, True])
def test_a_repeat_is_futile_only_if_it_does_the_same(fickle):
    agent, outcomes = build(3, 2, TABULAR), [1, 2 if fickle else 1] * 10
    agent.watch([cell for outcome in outcomes for cell in (0, outcome)] + [0], actions=[0, 1] * len(outcomes))
    assert (agent.optimism.futility(0) > 10) != fickle and agent.optimism.futility(1) == 0


@pytest.mark.parametrize("reward", [0.0, 1.0], ids=["unpaid", "paid"])
def test_only_an_unpaid_end_counts_against_its_action_in_the_next_episode(reward):
    agent = build(2, 2, TABULAR)
    agent.start(1)
    action = agent.step(0.0, 0, False, False)
    agent.step(reward, 1, True, False)
    agent.start(0)
    assert (agent.optimism.futility(action) > 0) == (not reward)


@pytest.mark.parametrize("follow", [False, True])
def test_an_option_wins_once_its_source_may_be_the_next_and_is_followed_only_if_asked(follow):
    agent = line_agent(options={"follow": follow})
    walk_line(agent, 4000, goal=20)
    walk_line(agent, 1500, goal=5)
    x = features(agent, 10)
    for _ in range(2):  # the near goal has gone
        agent.watch([4, 5], [0.0], [1])
    option, sway = agent.offers.winner(x)
    assert sway > 0.9 and agent.offers.after_actions(option, x).argmax() == 1
    assert agent.tenure.holder[agent.subproblems.goal[option]] == features(agent, 19)[1]
    walk_line(agent, 30, goal=20)
    assert (agent.statistics()["options/steps_followed"] > 0) == follow
