"""Eq. 9."""

import numpy as np
import pytest
import torch
from torch import tensor

from tenure.agent.learning.actor import DECAY, Actor
from tenure.agent.learning.gvf import GVF


def learn(gvf, x, cumulants, stopping, y, step=0.5, bank=0):
    errors = gvf.error(bank, tensor(x), tensor(cumulants), stopping, tensor(y))
    gvf.update(bank, tensor(x), torch.full((len(x),), step), errors, stopping)
    return errors.tolist()


def test_three_steps_by_hand():
    gvf = GVF(1, 3, 1, bootstrapping=0.5)
    gvf.weights[0, :, 0] = tensor([1.0, 2.0, 4.0])

    # δ = 1 + 0.5 (2 + 4) - (1 + 2) = 1, and z = α x = [0.5, 0.5, 0].
    assert learn(gvf, [0, 1], [1.0], 0.5, [1, 2]) == [1]
    assert gvf.weights.ravel().tolist() == [1.5, 2.5, 4]

    # The step stops, so δ = 2.5 - (2.5 + 4) = -4, and z = 0.5 · 0.5 · [0.5, 0.5, 0] + [0, 0.5, 0.5].
    assert learn(gvf, [1, 2], [2.5], 1.0, [0]) == [-4]
    assert gvf.weights.ravel().tolist() == [1, 0, 2]

    # Stopping cut the trace: δ = 1 + 2 - 1 = 2, and z = [0.5, 0, 0].
    assert learn(gvf, [0], [1.0], 0.0, [2]) == [2]
    assert gvf.weights.ravel().tolist() == [2, 0, 2]


@pytest.mark.parametrize("bootstrapping", [0.0, 0.9])
def test_a_bank_of_heads_is_the_dense_equation_for_each_and_leaves_other_banks_alone(bootstrapping):
    random, gvf = np.random.default_rng(0), GVF(2, 8, 3, bootstrapping)
    weights, z, states = np.zeros((8, 3)), np.zeros(8), [random.permutation(8)[:3] for _ in range(101)]
    for x, y in zip(states, states[1:], strict=False):
        cumulants, stopping = random.normal(size=3), random.choice([0, 0.3, 1])
        learn(gvf, x.tolist(), cumulants.tolist(), float(stopping), y.tolist(), step=0.05, bank=1)
        z[x] += 0.05
        weights += np.outer(z, cumulants + (1 - stopping) * weights[y].sum(0) - weights[x].sum(0))
        z *= (1 - stopping) * bootstrapping
    assert gvf.weights[1].numpy() == pytest.approx(weights, abs=1e-4)
    assert not gvf.weights[0].any()


@pytest.mark.parametrize(
    ("bootstrapping", "expected"), [(1.0, [1 + 0.5 * 2 + 0.25 * 4, 2 + 0.5 * 4, 4]), (0, [1, 2, 4])]
)
def test_one_episode_with_full_traces_gives_the_returns_and_without_them_the_rewards(bootstrapping, expected):
    gvf = GVF(1, 4, 1, bootstrapping)
    for state, (reward, stopping) in enumerate([(1.0, 0.5), (2.0, 0.5), (4.0, 1.0)]):
        learn(gvf, [state], [reward], stopping, [state + 1], step=1.0)
    assert gvf.weights.ravel()[:3].tolist() == expected


def test_the_actor_follows_the_gradient_of_the_log_policy():
    actor, x, steps, error, ratio = Actor(1, 4, 3, 0.5), tensor([0, 2]), tensor([0.1, 0.3]), 2.0, 1.5
    actor.weights.copy_(torch.randn(1, 4, 3, generator=torch.Generator().manual_seed(0)))
    before = actor.weights[0, x].clone().requires_grad_()
    policy = before.sum(0).softmax(0)
    policy[1].log().backward()
    actor.learn(0, x, steps, policy.detach(), tensor([1]), error, 0.0, ratio)
    expected = before + ratio * steps[:, None] * (error * before.grad - DECAY * before)
    torch.testing.assert_close(actor.weights[0, x], expected)
