"""From observations to binary features."""

import numpy as np
import pytest
from gymnasium import spaces

from tenure.agent import Agent

from ..support import TABULAR, build


def test_a_category_has_one_feature():
    agent = build(spaces.MultiDiscrete([2, 3], start=[5, -1]), 1)
    assert agent.encode([[5, 1], [6, -1]]).tolist() == [[1, 0, 0, 0, 1], [0, 1, 1, 0, 0]]


@pytest.mark.parametrize(
    ("low", "high", "mean", "spread"),
    [(-np.inf, np.inf, 0, 1), (-3e38, 3e38, 0, 1e-4), (0, 1, 1000, 0.1), (-1, 1, 0, 1e20)],
    ids=["infinite", "useless", "wrong", "huge"],
)
def test_real_features_follow_the_data_whatever_the_bounds_say(low, high, mean, spread):
    agent, draws = build(spaces.Box(low, high, (), np.float64), 1, TABULAR), np.random.default_rng(0).normal(size=500)
    probes = mean + spread * np.array([-2, -1, 0, 0.1, 1, 2])
    agent.watch(mean + spread * draws)
    encoded = agent.encode(probes)
    shared = (encoded[2] & encoded)[:, : agent.encoder.size].sum(1)
    assert len(encoded.unique(dim=0)) == len(probes)
    assert shared[3] > shared[2] / 2 > shared[5]  # near values share most of their features, and far ones few
    assert Agent.from_checkpoint(agent.checkpoint()).encode(probes).equal(encoded)


def test_a_constant_entry_and_an_outlier_each_get_as_many_features_as_any_value():
    agent = build(spaces.Box(-np.inf, np.inf, (2,), np.float64), 1, TABULAR)
    agent.watch([[3.0, step % 2] for step in range(50)])
    encoded = agent.encode([[3, 0], [3, 1e100], [-1e100, 1], [4, 0]])
    assert len(encoded[:, : agent.encoder.size].sum(1).unique()) == 1


def test_encoding_names_a_bad_observation():
    with pytest.raises(ValueError, match="at observation 1: the observation's obs is 3"):
        build(3, 1).encode([0, 3])
