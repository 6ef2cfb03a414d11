"""The whole agent is the same program on both backends."""

import pickle

import pytest
import torch

from tenure.agent import Agent
from tenure.agent.core import REVIEW
from tenure.agent.kernels.compiler import Table
from tenure.agent.kernels.program import Program

from ..support import Corridor, Life, mature


def apart(one, other):
    """The names of the tensors that differ by more than rounding."""
    ours, theirs = one.state_dict(), other.state_dict()
    return [
        name
        for name, tensor in ours.items()
        if not torch.equal(tensor, theirs[name])
        and not (tensor.is_floating_point() and torch.allclose(tensor, theirs[name], rtol=1e-3, atol=1e-4))
    ]


def test_both_backends_live_the_same_first_steps():
    fast, plain, other = Life(), Life(backend="torch"), Life(seed=1)
    assert fast.go(REVIEW + 8) == plain.go(REVIEW + 8) != other.go(REVIEW + 8)
    assert not apart(fast.agent, plain.agent)
    assert apart(fast.agent, other.agent)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "average", "options": {"off_policy": "tdrc", "stopping": "mixed", "follow": True}},
        {
            "state": {"gradient": {"rule": "crossprop"}, "places": 8},
            "options": {"off_policy": "emphatic", "subproblem": "reward_respecting"},
        },
        {"planning": {"models": "logistic"}},
        {"as_printed": True, "objective": "average", "options": {"off_policy": "rho"}},
    ],
    ids=["default", "average", "scarce", "logistic", "paper"],
)
def test_both_backends_take_the_same_step_at_any_age(settings):
    """Rounding makes two lives part in the end, so each step starts level."""
    fast, plain, differences = Life(settings), Life(settings, backend="torch").agent, []
    gap = 1 if plain.config.as_printed else 250  # in a few hundred steps, the printed agent diverges on this task
    for trial in range(12):
        fast.go(gap + (REVIEW - 1 - fast.agent.steps - gap) % REVIEW * (trial % 2))  # every other one is a review
        plain.load_state_dict(fast.agent.state_dict())
        follower = fast.continued_by(plain)
        fast.go(1), follower.go(1)
        differences.append(apart(fast.agent, plain))
    assert not any(differences), differences


def test_a_subclass_with_attributes_of_its_own_needs_no_compilation():
    class Counting(Agent):
        calls = 0

        def step(self, *arguments):
            self.calls += 1
            return super().step(*arguments)

    life = mature()
    twin = life.continued_by(Counting.from_checkpoint(life.agent.checkpoint()))
    assert twin.go(5) == life.go(5) and twin.agent.calls == 5
    assert twin.agent._advance.__self__.compiled is life.agent._advance.__self__.compiled


def test_addresses_are_looked_up_again_only_when_something_that_compiled_code_reads_has_changed():
    life = Life()
    life.go(1)
    runner = life.agent._advance.__self__
    root = runner.root
    life.agent.train().greedy = True
    Life(), life.go(1)
    assert runner.root is root
    life.agent.eval(), life.go(1)
    assert runner.root is not root


def test_numbas_cache_index_names_no_class_of_part():
    """It would be unreadable once a class had been renamed."""
    random = Life().agent.random
    pickled = pickle.dumps(Table(random, Program([type(random)], "uniform"), {})._numba_type_)
    assert type(random).__module__.encode() not in pickled


def test_a_torch_step_makes_its_tensors_where_the_agent_is():
    """With torch's default set to a device that holds no data, a tensor that did not follow the agent would fail."""
    life, twin = mature("torch"), mature("torch")
    steps = REVIEW - life.agent.steps % REVIEW
    with torch.device("meta"):
        actions = life.go(steps)
        encoded = life.agent.encode([Corridor().reset()])[None]
        states, _ = life.agent.state(encoded, encoded.new_zeros(1, 1).long(), encoded.new_zeros(1, 1).float())
    assert actions == twin.go(steps) and states.any()
