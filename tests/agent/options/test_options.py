"""An option, and its model, against exact solutions on a line of states."""

import numpy as np
import pytest
from gymnasium import spaces

from tenure.agent.models.options import DURATION, FIRST_PLACE, REWARD

from ..support import TABULAR, build, features, walk

STATES, GOAL, DISCOUNT = 6, 4, 0.9
LINE = np.stack([np.eye(STATES)[np.clip(np.arange(STATES) + step, 0, STATES - 1)] for step in (-1, 1)])
REWARDS = np.array([[0, 0, 0, 0, 0, 0.5], [0, 0.3, 0, 0, 1, 0]])  # [action, state]


def exact_model(policy, stopping):
    """Each state's reward, duration and discounted end, from M = β · stop + (1 - β) (step + γ P M)."""
    going = (1 - stopping)[:, None]
    inverse = np.linalg.inv(np.eye(STATES) - DISCOUNT * going * np.einsum("sa,ast->st", policy, LINE))
    step = np.stack([(policy * REWARDS.T).sum(1), np.ones(STATES)], 1)
    return inverse @ np.hstack([going * step, np.diag(stopping)])


def trained(steps, **options):
    """The policy, stopping and model of an option for reaching GOAL, after watching a random walk."""
    agent = build(STATES, 2, TABULAR, discount=DISCOUNT, options={"count": 1, "curate": False} | options)
    agent.watch(range(STATES), REWARDS[1, :-1], [1] * (STATES - 1))  # every state gets tenure
    zs = [agent.tenure.places(features(agent, state)) for state in range(STATES)]
    agent.option_curator.adopt(0, int(zs[GOAL][1]))
    states, actions = walk(LINE, steps)
    agent.watch(states, REWARDS[actions, states[:-1]], actions)
    subproblems, heads = agent.subproblems, [REWARD, DURATION, *(FIRST_PLACE + int(z[1]) for z in zs)]
    assert subproblems.goal[0] == zs[GOAL][1]
    model = np.array([agent.option_models.project(0, z)[heads].tolist() for z in zs])
    model[:, 2:] += np.eye(STATES)  # the heads hold the change
    policy = np.array([subproblems.policy(0, z).tolist() for z in zs])
    return policy, np.array([subproblems.stopping(0, z) for z in zs]), model


@pytest.mark.parametrize(
    "options",
    [{}, {"plan": False}, {"stopping": "learned"}, {"stopping": "mixed"}],
    ids=["planned", "unplanned", "learned", "mixed"],
)
def test_an_option_reaches_its_feature_and_its_model_is_exact(options):
    policy, stopping, model = trained(15000, **options)
    assert policy[:GOAL, 1].min() > 0.6 and policy[GOAL + 1, 0] > 0.6
    assert stopping == pytest.approx(np.eye(STATES)[GOAL], abs=0.2)
    assert model == pytest.approx(exact_model(policy, stopping), rel=0.1, abs=0.1)
    assert model != pytest.approx(exact_model(np.full_like(policy, 0.5), stopping), rel=0.1, abs=0.1)  # the walk's own


def test_planning_makes_a_model_right_sooner_than_learning_alone():
    best = exact_model(np.eye(2)[(np.arange(STATES) < GOAL).astype(int)], np.eye(STATES)[GOAL])
    planned, unplanned = (np.abs(trained(300, plan=plan)[2] - best).mean() for plan in (True, False))
    assert planned < unplanned / 2


def test_options_go_neither_to_twins_nor_to_features_that_are_seldom_seen():
    agent = build(spaces.MultiDiscrete([9, 9]), 2, TABULAR, options={"count": 12, "curate": False})
    states = [step % 8 for step in range(800)]
    states[400] = 8
    agent.watch([(state, state) for state in states], [0.0] * 799, [0] * 799)
    goals = agent.subproblems.goal
    served = set(agent.tenure.holders(goals[goals >= 0]).tolist())
    assert [len(served & set(features(agent, (state, state)).tolist())) for state in range(9)] == [1] * 8 + [0]


@pytest.mark.parametrize("subproblem", ["reach", "reward_respecting"])
def test_only_a_reward_respecting_option_takes_the_longer_way_that_pays(subproblem):
    """From 0, action 0 leads straight to 2, and action 1 there by way of 1, for a reward. Then the episode ends."""
    agent = build(4, 2, TABULAR, options={"count": 1, "curate": False, "subproblem": subproblem})
    ways = [([0, 2, 3], [0, 0], [0, 0])] + [([0, 1, 2, 3], [1, 0, 0], [1, a, a]) for a in (0, 1)]
    agent.watch([0, 1, 2, 3], [0, 0, 0], [1, 0, 0], terminated=True)
    start, goal = (agent.tenure.places(features(agent, state)) for state in (0, 2))
    agent.option_curator.adopt(0, int(goal[1]))
    for way in ways * 300:
        agent.watch(*way, terminated=True)
    assert agent.subproblems.goal[0] == goal[1]
    assert agent.subproblems.policy(0, start).argmax() == (subproblem == "reward_respecting")
