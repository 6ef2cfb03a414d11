"""A feature that goes leaves nothing behind.

These tests find the heads by their shapes, so a head that is added later is covered too.
"""

import pytest
import torch

from tenure.agent.models.options import FIRST_PLACE

from ..support import LIFE, Life, mature, snapshot

# Not heads: what a new unit starts with, and the records of a place that an empty `search.sizes` makes void.
RECORDS = ("pool.", "utility.", "search.urgency")


def traces(tensors, blank, length, index, offset=0):
    """The real-valued tensors that differ from a new agent's at `index`, on an axis of that `length`."""
    return {
        name
        for name, tensor in tensors.items()
        for axis, size in enumerate(tensor.shape)
        if size == offset + length and tensor.is_floating_point() and not name.startswith(RECORDS)
        if not tensor.select(axis, offset + index).equal(blank[name].select(axis, offset + index))
    }


def of_feature(agent, tensors, blank, i):
    return traces(tensors, blank, agent.state.size, i)


def of_place(agent, tensors, blank, place):
    places = agent.config.state.places
    return traces(tensors, blank, places, place) | traces(tensors, blank, places, place, FIRST_PLACE)


def test_a_new_unit_inherits_nothing_from_the_one_that_it_replaces():
    life, blank, learned = mature(), Life().agent.state_dict(), set()
    agent, tensors = life.agent, life.agent.state_dict()
    agent.replay.steps = agent.planner.backups = 0  # or a new conjunction would learn from the history at once
    ids, goal = agent.pool.ids, agent.pool.replaced + 15
    for _ in range(LIFE):
        old, weights = ids.clone(), {name: head.clone() for name, head in agent.named_parameters()}
        life.go(1)
        for i in (ids != old).nonzero()[:, 0].tolist():
            learned |= of_feature(agent, weights, blank, i)
            assert ids[i] > old.max() and not agent.tenure.holds(i)
            recalled = any(i in agent.pool.everything(agent.history.now - ago) for ago in range(20))
            assert not recalled or agent.pool.is_conjunction(i)  # which is computed afresh for a remembered state
            assert not of_feature(agent, tensors, blank, i)
        if agent.pool.replaced >= goal:
            break
    assert {"value.gvf.weights", "actor.weights", "models.change.weights", "questions.gvf.weights"} <= learned


@pytest.mark.parametrize("off_policy", ["tree_backup", "tdrc"])
def test_a_tenured_unit_is_erased_from_every_model_and_option(off_policy):
    life = Life(options={"off_policy": off_policy, "stopping": "mixed", "curate": False}, state={"places": 149})
    agent, blank = life.agent, snapshot(life.agent)
    life.go(1500)
    units = torch.arange(agent.state.first_unit, agent.pool.first_memory)
    i = int(units[agent.pool.count[units].argmax()])
    if not agent.tenure.holds(i):
        agent.curator.demote(int(agent.tenure.holder[agent.tenure.used - 1]))
        agent.apply_changes()
        agent.curator.promote(i)
    place, tensors = int(agent.tenure.place[i]), agent.state_dict()
    agent.option_curator.adopt(0, place)
    while agent.tenure.holds(i) and agent.steps < 1700:
        life.go(1)
    assert {"models.change.weights", "option_models.gvf.weights"} <= of_place(agent, tensors, blank, place)
    assert "value.gvf.weights" in of_feature(agent, tensors, blank, i)
    agent.curator.erase(i)
    agent.apply_changes()
    assert not of_feature(agent, tensors, blank, i) and not of_place(agent, tensors, blank, place)
    assert place not in agent.subproblems.goal and not agent.tenure.holds(i)


def test_tenure_and_children_protect_a_unit():
    life = mature()
    agent, first = life.agent, life.agent.state.first_unit
    ids, place, literals, replaced = agent.pool.ids, agent.tenure.place, agent.state.literals, agent.pool.replaced
    for _ in range(2000):
        old, tenured, parents = ids.clone(), place >= 0, literals // 4
        life.go(1)
        for i in (ids != old).nonzero()[:, 0].tolist():
            children = (parents == i).any(1) & (ids == old)[first:]
            assert not tenured[i] and not children.any()
    assert agent.pool.replaced > replaced
