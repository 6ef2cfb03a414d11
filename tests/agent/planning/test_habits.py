"""The preference that all actions share."""

import pytest
import torch

from tenure.agent.planning.habits import HABIT_STEP, Habits

from ..support import TABULAR, build

DOORS = 12


def test_a_step_by_hand():
    habits, policy = Habits(3), torch.tensor([0.5, 0.25, 0.25])
    habits.note(torch.tensor([1]), False)
    habits.learn(policy, torch.tensor([1]), -2.0)
    assert habits.add_to(torch.zeros(3)).tolist() == pytest.approx([0, HABIT_STEP * -2 * (1 - 0.25), 0])
    habits.note(torch.tensor([-1]), True)
    assert not habits.add_to(torch.zeros(3)).any()


def test_a_repeat_that_pays_undoes_the_aversion_and_no_more():
    habits, policy = Habits(2), torch.tensor([0.5, 0.5])
    habits.note(torch.tensor([1]), False)
    habits.learn(policy, torch.tensor([1]), -1.0)
    habits.learn(policy, torch.tensor([1]), 100.0)
    assert not habits.add_to(torch.zeros(2)).any()


def doors_opened(agent):
    """In an episode with one try for each door. Each pays once, and nothing shows which are open."""
    opened, action = set(), agent.start(0)
    for step in range(DOORS):
        reward = 0.1 if action not in opened else -0.1
        opened.add(action)
        action = agent.step(reward, 0, step == DOORS - 1, False)
    return len(opened)


def test_few_doors_are_tried_twice_until_the_habit_is_taken_away():
    agent = build(1, DOORS, TABULAR)
    for _ in range(500):
        doors_opened(agent)
    agent.eval().greedy = True
    assert doors_opened(agent) > 0.75 * DOORS
    agent.habits.weight[0] = 0
    assert doors_opened(agent) < DOORS / 2
