"""What the models expect, against a task's exact tables."""

from functools import cache

import numpy as np
import pytest

from tenure.agent import analysis

from ..support import TABULAR, Corridor, build, changed, mature, snapshot, walk

CELLS = [f"obs={cell}" for cell in range(4)]
RANDOM = np.random.default_rng(0)
TRANSITIONS, REWARDS = RANDOM.dirichlet(np.ones(4), (2, 4)), RANDOM.uniform(-1, 1, (2, 4))


@cache
def watcher(steps):
    agent, (cells, actions) = build(4, 2, TABULAR, objective="average"), walk(TRANSITIONS, steps)
    agent.watch(cells, REWARDS[actions, cells[:-1]], actions)
    return agent


@pytest.mark.parametrize(("steps", "agree"), [(30_000, True), (20, False)])
def test_the_expected_rewards_and_features_are_the_exact_ones(steps, agree):
    replay = analysis.replay(watcher(steps), range(4))
    expected = replay.expected_features.reindex(columns=CELLS, fill_value=0)
    errors = [expected.xs(action, level="candidate").to_numpy() - TRANSITIONS[action] for action in range(2)]
    assert np.allclose(replay.expected_rewards, REWARDS.T, atol=0.02) == agree
    assert (np.sqrt(np.mean(np.square(errors))) < 0.05) == agree


def test_a_rollout_multiplies_the_transitions():
    steps = analysis.replay(watcher(30_000), [2]).rollout(0, [1, 0])
    after = TRANSITIONS[1, 2]
    assert steps.loc[1, CELLS].tolist() == pytest.approx(after @ TRANSITIONS[0], abs=0.1)
    assert steps["reward"].tolist() == pytest.approx([REWARDS[1, 2], after @ REWARDS[0]], abs=0.1)


def test_an_account_adds_up_and_asking_changes_nothing():
    agent = mature().agent
    before, replay = snapshot(agent), analysis.replay(agent, [Corridor().reset()])
    account, options = replay.account(0), [f"option {id}" for id in analysis.options(agent).index]
    assert options and set(account.index) == {0, 1, 2, *options}
    assert account["backed_up"][:3].tolist() == pytest.approx(replay.backed_up.loc[0].tolist(), abs=1e-5)
    assert account["reward"][:3].tolist() == pytest.approx(replay.expected_rewards.loc[0].tolist())
    assert account["probability"][:3].tolist() == pytest.approx(replay.probabilities.loc[0].tolist())
    assert {words for words, _ in account.loc[0, "features"]} <= set(analysis.features(agent)["definition"])
    assert len(replay.rollout(0, [options[0], 2])) == 2 and not changed(before, agent)


def test_a_step_or_a_candidate_that_does_not_exist_is_refused():
    replay = analysis.replay(watcher(20), [0])
    with pytest.raises(ValueError, match="has the steps 0 to 0, not 1"):
        replay.account(1)
    with pytest.raises(ValueError, match="must be among"):
        replay.rollout(0, [7])
