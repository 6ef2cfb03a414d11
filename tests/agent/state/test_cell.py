"""u as a recurrent torch module, against its online form."""

import pytest
import torch
from gymnasium import spaces

from tenure.agent.kernels.primitives import FOREVER, LAGGED, NEGATED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, LITERALS, NEVER

from ..support import BACKENDS, STEPS, Life, build, changed, mature, snapshot


def batch(agent, rows):
    """The arguments of `agent.state` for what a life recorded, as a batch of one."""
    observations, actions, rewards, _ = zip(*rows, strict=True)
    return agent.encode(observations)[None], torch.tensor([actions]), torch.tensor([rewards])


@pytest.mark.parametrize("backend", BACKENDS)
def test_forward_equals_online_stepping_and_changes_nothing(backend):
    life = mature(backend)
    agent, start = life.agent.eval(), life.agent.state.present()
    rows = life.record(STEPS[backend] + 20)
    before = snapshot(agent)
    features, end = agent.state(*batch(agent, rows), start)
    assert features.shape == (1, len(rows), agent.state.size)
    assert features[0].equal(torch.cat([state.on for *_, state in rows]).float())
    torch.testing.assert_close(end, agent.state.present())
    assert features[0, :, agent.state.first_unit :].std(0).count_nonzero() > 5  # the units take part
    assert not changed(before, agent)


def test_a_batch_is_its_sequences_and_a_sequence_is_its_pieces():
    life = mature()
    u = life.agent.eval().state
    sequences = [batch(life.agent, life.record(20)) for _ in range(3)]
    whole = [torch.cat(parts) for parts in zip(*sequences, strict=True)]
    features, _ = u(*whole)
    assert features.equal(torch.cat([u(*sequence)[0] for sequence in sequences]))
    _, state = u(*(part[:, :7] for part in whole))
    assert u(*(part[:, 7:] for part in whole), state)[0].equal(features[:, 7:])
    assert not u(*(part[:, 7:] for part in whole))[0].equal(features[:, 7:])


A, B = "01000110000", "00001100010"


@pytest.mark.parametrize(
    ("literals", "reset", "hold", "expected"),
    [
        ([(0, 0), (1, 0)], None, 1, "00000100000"),
        ([(0, 0), (1, NEGATED)], None, 1, "01000010000"),
        ([(0, LAGGED)], None, 1, "00100011000"),
        ([(0, 0)], None, 2, "01100111000"),
        ([(0, 0)], None, FOREVER, "01111111111"),
        ([(0, 0)], 1, FOREVER, "01110111100"),
    ],
    ids=["A and B", "A and not B", "delay", "trace", "latch", "latch until B"],
)
def test_each_kind_of_unit_by_hand_in_two_episodes(literals, reset, hold, expected):
    agent = build(spaces.MultiBinary(2), 1).eval()
    u, stream = agent.state, [[int(a), int(b)] for a, b in zip(A, B, strict=True)]

    def literal(bit, flags=0):
        return PER_FEATURE * (u.first_input + 2 * bit + 1) + flags

    wiring = [literal(*given) for given in literals] + [ALWAYS] * (LITERALS - len(literals))
    u.wire(u.first_unit, torch.tensor(wiring), NEVER if reset is None else literal(reset), hold)
    online = []
    for t, bits in 2 * list(enumerate(stream)):
        agent.step(0, bits, False, False) if t else agent.start(bits)
        online.append(int(u.present().on[0, u.first_unit]))
    actions = torch.tensor([2 * [-1, *[0] * (len(stream) - 1)]])
    features, _ = u(agent.encode(2 * stream)[None], actions, torch.zeros(actions.shape))
    assert online == features[0, :, u.first_unit].tolist() == [int(digit) for digit in 2 * expected]


def test_the_last_action_and_reward_are_part_of_the_state():
    agent = build(1, 2)
    actions, rewards = torch.tensor([[-1], [0], [1], [0], [0]]), torch.tensor([[0], [0], [0], [1], [-1.0]])
    features, _ = agent.state(agent.encode([0] * 5)[:, None], actions, rewards)
    assert len(features.unique(dim=0)) == 5


def test_the_gradient_through_forward_matches_finite_differences():
    life = Life()
    u = life.agent.eval().state
    arguments, weights = batch(life.agent, life.record(6)), u.gated.weights
    features, _ = u(*arguments)
    (gradient,) = torch.autograd.grad(features[0, -1].sum(), weights)
    direction, sums = torch.randn(weights.shape, generator=torch.Generator().manual_seed(0)), []
    with torch.no_grad():
        for move in (1e-3, -2e-3):
            weights += move * direction
            sums.append(float(u(*arguments)[1].hidden.sum()))
    slope = float((gradient * direction).sum())
    assert abs(slope) > 0.05 and slope == pytest.approx((sums[0] - sums[1]) / 2e-3, rel=0.01)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_trace_carried_forward_is_the_gradient_that_backpropagation_gives(backend):
    agent = build(3, 1, backend=backend, state={"gradient": {"units": 3, "rule": "frozen"}})
    agent.watch([2, 2])  # an earlier episode, which must leave no trace
    agent.watch(observations := [0, 1, 2, 0, 1], actions=[0] * 4)
    _, state = agent.state(agent.encode(observations)[None], torch.tensor([[-1, 0, 0, 0, 0]]), torch.zeros(1, 5))
    (gradient,) = torch.autograd.grad(state.hidden.sum(), agent.state.gated.weights)
    assert gradient.abs().max() > 0.1
    torch.testing.assert_close(agent.descent.trace, gradient)


@pytest.mark.parametrize("rule", ["gradient", "crossprop", "frozen"])
def test_the_gated_weights_move_unless_they_are_frozen(rule):
    life = Life(state={"gradient": {"rule": rule}})
    before = snapshot(life.agent)
    life.go(600)
    assert ("state.gated.weights" in changed(before, life.agent)) == (rule != "frozen")
