"""Action models, and planning with them, against exact solutions."""

import numpy as np
import pytest
import torch

from tenure.agent.models.actions import MEMORY_STEP
from tenure.agent.state.cell import BIAS

from ..support import TABULAR, build, features, walk

STATES, DISCOUNT = 5, 0.8
REWARDS = np.array([[0.2, 0, 0, 0, 0], [0, 0, 0, -0.5, 1]])  # [action, state]


def ring(slip):
    """Action 0 goes back and 1 goes on, unless it slips and stays: [action, state, next state]."""
    stay = np.eye(STATES)
    return np.stack([slip * stay + (1 - slip) * np.roll(stay, step, 1) for step in (-1, 1)])


def show(agent, transitions, steps, seed=0, shuffled=False):
    states, actions = walk(transitions, steps, seed)
    rewards = REWARDS[actions, states[:-1]]
    agent.watch(states, rewards, np.random.default_rng(seed).permutation(actions) if shuffled else actions)


def learned(agent):
    """The transitions and the rewards, as the agent's models have them."""
    xs = [features(agent, state) for state in range(STATES)]
    places = agent.tenure.place[[int(x[1]) for x in xs]]
    transitions = [[agent.models.project(a, x)[places].tolist() for x in xs] for a in range(2)]
    return np.array(transitions), np.array([[agent.models.reward.predict(a, x) for x in xs] for a in range(2)])


@pytest.mark.parametrize(
    ("models", "slip", "tolerance"), [("linear", 0, 0.01), ("linear", 0.3, 0.08), ("logistic", 0.3, 0.08)]
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_action_models_match_the_world_unless_the_actions_are_shuffled(models, slip, tolerance, shuffled):
    agent, samples = build(STATES, 2, TABULAR, planning={"models": models}), []
    for seed in range(40):  # the mean over time, since a step size never falls to zero
        show(agent, ring(slip), 300, seed, shuffled)
        samples.append(learned(agent))
    transitions, rewards = (np.mean(part, 0) for part in zip(*samples[5:], strict=True))
    assert np.allclose(transitions, ring(slip), atol=tolerance) != shuffled
    assert np.allclose(rewards, REWARDS, atol=tolerance) != shuffled


def test_models_follow_a_world_that_changes():
    agent = build(STATES, 2, TABULAR)
    for transitions in (ring(0), ring(0)[::-1]):
        show(agent, transitions, 4000)
        assert learned(agent)[0] == pytest.approx(transitions, abs=0.05)


@pytest.mark.parametrize("places", [1 + STATES, 3])
def test_a_backed_up_value_is_eq_5_with_or_without_tenure(places):
    """With the values held still, b(s, a) = r + γ v(s′), though some s′ have no place and are in no x̂."""
    agent = build(STATES, 2, TABULAR, discount=DISCOUNT, state={"places": places}, planning={"backups": 0})
    show(agent, ring(0), 100)
    xs, values = [features(agent, state) for state in range(STATES)], np.arange(STATES) - 2.0
    agent.value.gvf.weights.zero_()[0, [int(x[1]) for x in xs], 0] = torch.tensor(values).float()

    def error():
        actual = [agent.models.all_backed_up(x, agent.models.prices(agent.value.discount), False).tolist() for x in xs]
        return np.abs(np.transpose(actual) - (REWARDS + DISCOUNT * ring(0) @ values)).max()

    for _ in range(60):
        for action, state, arrival in np.argwhere(ring(0)).tolist():
            agent.models.learn(action, xs[state], float(REWARDS[action, state]), xs[arrival])
    assert error() < 0.05
    agent.models.change.weights.zero_()
    assert error() > 0.5


def test_demotion_leaves_every_backed_up_value_as_it_was():
    agent = build(STATES, 2, TABULAR)
    show(agent, ring(0.3), 1000)
    xs = [features(agent, state) for state in range(STATES)]

    def backed_up():
        return torch.stack(
            [agent.models.all_backed_up(x, agent.models.prices(agent.value.discount), False) for x in xs]
        )

    before = backed_up()
    agent.curator.demote(int(xs[4][1]))
    agent.apply_changes()
    assert agent.value.weight(int(xs[4][1])) != 0
    torch.testing.assert_close(backed_up(), before, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("as_printed", [False, True])
def test_an_action_that_ends_the_episode_is_worth_its_reward_whatever_the_model_projects(as_printed):
    agent = build(2, 1, TABULAR, as_printed=as_printed, options={"count": 0})
    state, action = 0, agent.start(0)
    for _ in range(400):
        if agent.step(1.0 - 0.8 * state, 1, state == 1, False) is None:
            agent.start(0)
        state = 1 - state
    start, end = features(agent, 0), features(agent, 1)
    agent.value.gvf.weights[0, start[1]] = 0.5
    agent.models.change.weights[action, end[1], agent.tenure.place[start[1]]] += 1  # as if it led back to the start
    tries, prices = agent.models.familiarity(end)[0], agent.models.prices(agent.value.discount)
    (value,) = agent.planner.action_values(end, tries, prices, False).tolist()
    assert (value == pytest.approx(0.2, abs=0.05)) != as_printed


def best_values():
    """q* [action, state], by value iteration."""
    exact = np.zeros((2, STATES))
    for _ in range(200):
        exact = REWARDS + DISCOUNT * ring(0) @ exact.max(0)
    return exact


@pytest.mark.parametrize("backups", [8, 0])
def test_planning_finds_the_best_policy_from_random_behaviour(backups):
    """Each real step pulls the values towards those of the random walk, so the choices are counted over time."""
    agent = build(STATES, 2, TABULAR, discount=DISCOUNT, planning={"backups": backups}, options={"count": 0})
    agent.greedy, choices = True, []
    for seed in range(25):
        show(agent.train(), ring(0), 200, seed)
        choices.append([agent.eval().start(state) for state in range(STATES)])
    assert (np.mean(choices, 0).round() == best_values().argmax(0)).all() == (backups > 0)
    assert (agent.statistics()["planning/backups"] > 0) == (backups > 0)


@pytest.mark.parametrize("backups", [8, 0])
def test_planning_finds_the_best_values_even_of_states_that_the_agent_avoids(backups):
    agent = build(STATES, 2, TABULAR, discount=DISCOUNT, planning={"backups": backups}, options={"count": 0})
    show(agent, ring(0), 200)
    state, action, values = 0, agent.start(0), []
    xs = [features(agent, state) for state in range(STATES)]
    for step in range(1, 1501):
        reward, state = REWARDS[action, state], (state + 2 * action - 1) % STATES
        action = agent.step(reward, state, False, False)
        if step % 100 == 0:
            values.append([agent.value.predict(x) for x in xs])
    assert np.allclose(np.median(values, 0), best_values().max(0), atol=0.1) == (backups > 0)


@pytest.mark.parametrize("as_memory", [True, False])
def test_a_common_feature_learns_the_reward_beside_a_rare_one_only_if_it_is_a_memory(as_memory):
    agent = build(2, 1, state={"generate": False})
    rare, common = agent.state.first_input, agent.pool.first_memory - (not as_memory)
    x = torch.tensor([BIAS, rare, common])
    agent.pool.count[x] = torch.tensor([1e4, 1, 5e3], dtype=agent.pool.count.dtype)
    agent.watch([1, 1])
    agent.models.learn(0, x, 1.0, x)
    assert agent.models.reward.weights[0, common, 0] == pytest.approx(MEMORY_STEP * as_memory)
