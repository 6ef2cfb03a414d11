"""Who has tenure when places are scarce, and which memories the heads read."""

import pytest
import torch
from gymnasium import spaces

from tenure.agent.discovery.curator import LEAST_ROOM, SETTLING
from tenure.agent.discovery.tester import CROWDED
from tenure.agent.kernels.primitives import PER_FEATURE
from tenure.agent.state.cell import NEVER

from ..support import TABULAR, build, features


def test_a_new_input_takes_the_place_of_one_that_never_changes():
    agent = build(spaces.MultiDiscrete([2, 4]), 2, TABULAR, state={"places": 5})
    agent.watch([(0, step % 3) for step in range(200)])
    _, constant, varying = features(agent, (0, 1)).tolist()
    assert agent.tenure.holds(constant)
    agent.watch([(0, 0), (0, 3)])
    assert agent.tenure.holds(int(features(agent, (0, 3))[2])) and agent.tenure.holds(varying)
    assert not agent.tenure.holds(constant)


def admit(agent, utility):
    """Makes a unit with memory that the heads read, as if it had just passed its test."""
    i = agent.pool.first_memory + agent.curator.admitted
    agent.pool.create(i, torch.tensor([PER_FEATURE * agent.state.first_input, 0, 0, 0]), NEVER, 2 + i)
    agent.curator.admit(i)
    agent.utility.performance[i] = utility
    return i


def test_only_a_settled_unit_makes_room_and_the_least_useful_goes():
    agent = build(4, 2, state={"capacity": 3 * LEAST_ROOM, "generate": False})
    strong, weak = admit(agent, 0.5), admit(agent, 0.4)
    newcomers = [admit(agent, 0.1) for _ in range(LEAST_ROOM - 2)]
    assert not agent.curator.make_room()
    agent.curator.admitted_at[[strong, weak]] -= SETTLING + 1
    assert agent.curator.make_room()
    assert not agent.pool.is_read(weak) and all(map(agent.pool.is_read, [strong, *newcomers]))


@pytest.mark.parametrize("activity", [0.5, 0.01])
def test_only_a_lasting_memory_is_joined_to_the_place_where_it_told(activity):
    agent = build(4, 2, state={"generate": False})
    memory = admit(agent, 0.1)
    agent.watch([0, 1, 2, 3] * 25)
    agent.pool.count[memory], made = activity * 100, agent.pool.made
    agent.state.resets[memory - agent.state.first_unit] = 0  # so that its siblings are not made too
    agent.memories.follow_up(memory)
    assert agent.pool.made - made == agent.pool.dependants[memory] == (activity > 0.1)


@pytest.mark.parametrize("places", [3, 16])
def test_the_surprise_counts_for_less_once_the_places_have_run_out_but_the_reward_does_not(places):
    agent = build(4, 2, state={"places": places, "generate": False})
    agent.watch([0, 1, 2, 3])
    tester, first = agent.tester, agent.pool.first_memory
    tester.surprise.moments[0, 0] = tester.reward.moments[1, 0] = torch.tensor([500.0, 500.0, 500.0])
    assert tester.evidence(first + 1) > 1
    assert tester.evidence(first) / tester.evidence(first + 1) == pytest.approx(CROWDED if places == 3 else 1)
