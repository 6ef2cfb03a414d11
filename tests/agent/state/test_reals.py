"""Real inputs: their moments, and the filters of them."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from tenure.agent import analysis
from tenure.agent.state.filters import Filters
from tenure.agent.state.moments import SAMPLE, Moments

from ..support import build


def reals(count):
    return spaces.Box(-np.inf, np.inf, (count,), np.float64)


def taken(values):
    moments = Moments(1)
    for value in values:
        moments.take(0, float(value))
    return float(moments.mean), float(moments.variance.sqrt())


@pytest.mark.parametrize("position", [0, 1, 5, 500])
def test_one_outlier_barely_moves_the_moments(position):
    values = np.random.default_rng(0).normal(3, 2, SAMPLE)
    values[position] = 1e7
    assert taken(values) == pytest.approx((3, 2), rel=0.4)


def test_the_moments_stay_through_a_visit_to_one_side_and_follow_a_lasting_offset():
    noise = np.random.default_rng(0).normal(size=4 * SAMPLE)
    time = np.arange(len(noise)) / SAMPLE
    assert taken(noise + 100 * ((time > 1) & (time < 1.9))) == taken(noise[:SAMPLE])
    assert taken(noise + 100 * (time > 1)) == pytest.approx((100, 1), abs=0.15)


@pytest.mark.parametrize("told", [True, False])
def test_an_input_is_still_read_after_an_outlier_and_an_offset(told):
    agent, random, right = build(reals(1), 2), np.random.default_rng(0), []
    for episode in range(5000):
        signal = random.normal()
        seen = np.array([1e7 if episode == 50 else (signal if told else random.normal()) + 1000 * (episode > 1500)])
        right.append(agent.start(seen) == (signal > 0))
        agent.step(float(right[-1]), seen, True, False)
    assert (np.mean(right[-500:]) > 0.85) == told


def test_a_difference_and_a_trace_by_hand():
    filters = Filters(2)
    filters.wire(0, 0, 0.0, True, 0.0), filters.wire(1, 0, 0.5, False, 0.0)
    outputs = [filters.update(torch.tensor([o], dtype=torch.float64), o == 4).tolist() for o in (4, 8, 2)]
    assert outputs == [[0, 4], [4, 6], [-6, 4]]


@pytest.mark.parametrize("shown", [False, True])
def test_velocity_is_found_only_where_it_is_hidden(shown):
    random, position, velocity, stream = np.random.default_rng(0), 0.0, 0.0, []
    for _ in range(3000):
        velocity += random.normal(0, 0.2) - 0.05 * velocity - 0.05 * position
        position += velocity
        stream.append(np.array([position, velocity][: 1 + shown]))
    agent = build(reals(1 + shown), 1)
    agent.watch(stream)
    found = analysis.features(agent).query("kind == 'filter'")["definition"]
    assert found.str.contains(r"change\(obs|- trace\(obs").any() != shown


def test_the_most_reals_cost_features_in_proportion():
    few, most = build(reals(256), 2), build(reals(1024), 2)
    assert most.encoder.most_active < 4 * few.encoder.most_active
    most.watch(list(np.random.default_rng(0).normal(size=(20, 1024))), [1.0] * 19, [0] * 19)
    assert most.steps == 19


def parity_accuracy(agent, episodes):
    """The right action is whether two reals have the same sign, which neither tells alone."""
    right = []
    for seen in np.random.default_rng(0).normal(size=(episodes, 2)):
        right.append(agent.start(seen) == (seen.prod() > 0))
        agent.step(float(right[-1]), seen, True, False)
    return np.mean(right[-500:])


@pytest.mark.parametrize("relations", [512, 0])
def test_two_reals_are_read_together_only_with_tiles(relations):
    agent = build(reals(2), 2, state={"capacity": 0, "relations": relations, "filters": 0})
    assert (parity_accuracy(agent, 3000) > 0.8) == bool(relations)


def test_a_tile_is_on_just_when_the_bins_that_name_it_are():
    agent = build(reals(2), 2, state={"relations": 64})
    parity_accuracy(agent, 300)
    keys, relations = agent.relations.keys.tolist(), agent.relations
    bins = [relations.tiles.bins(key - relations.first_tile) for key in keys]
    for seen in np.random.default_rng(1).normal(size=(50, 2)) ** 5:
        agent.eval().start(seen)
        on = agent.state.present().on[0]
        assert on[relations.first : relations.first + len(keys)].tolist() == [bool(on[b].all()) for b in bins]
    named = analysis.features(agent).query("kind == 'tile'")["definition"]
    assert len(named) == len(keys) and named.str.fullmatch(r"obs\[0\].* AND obs\[1\].*").all()
