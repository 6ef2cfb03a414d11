"""q, refitted from the history."""

import pytest

from ..support import TABULAR, build, features

DISCOUNT = 0.9


def chain(length, episodes, **planning):
    """An agent that has watched a chain. Action 1 walks on, and pays 1 at the end; action 0 quits, and pays 0.1."""
    agent = build(length + 1, 2, TABULAR, discount=DISCOUNT, planning=planning)
    for _ in range(episodes):
        agent.watch([0, length], [0.1], [0], terminated=True)
        agent.watch(range(length + 1), [0.0] * (length - 1) + [1.0], [1] * length, terminated=True)
    return agent


def test_replay_reaches_the_exact_values():
    agent = chain(3, 20)
    for _ in range(300):
        agent.replay.rehearse()
    first, second, third = (agent.replay.values(features(agent, cell)).tolist() for cell in range(3))
    assert [*first, second[1], third[1]] == pytest.approx([0.1, DISCOUNT**2, DISCOUNT, 1], abs=0.02)


def test_without_replays_q_stays_empty():
    assert not chain(3, 40, replays=0).replay.gvf.weights.any()


@pytest.mark.parametrize(
    ("steps", "discount", "foresight", "expected"),
    [(100, 0.98, 3, 0.98), (20_000, 0.98, 3, 0.99), (50_000, 0.98, 1, 0.98), (50_000, 0.5, 3, 0.5)],
)
def test_the_horizon_grows_with_experience_as_far_as_allowed(steps, discount, foresight, expected):
    agent = build(2, 2, discount=discount, planning={"foresight": foresight})
    agent.history.now = steps
    assert agent.replay.discount() == pytest.approx(expected)


def test_the_history_is_bounded_and_keeps_the_newest_steps():
    agent = chain(10, 100, history=512)
    assert agent.history.now > 512 == agent.history.reach()
    assert not agent.history.has_step(agent.history.oldest - 1) and agent.history.terminated(agent.history.now - 1)
