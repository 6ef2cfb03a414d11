"""A checkpoint that an earlier release wrote must open in every later one. Never write a fixture again: add one."""

import json
from pathlib import Path

import pytest
import torch

from tenure.agent import load

FIXTURES = Path(__file__).with_name("fixtures")
pytestmark = pytest.mark.parametrize("version", [1])


def opened(version):
    """The agent, and an episode with what the agent made of it when it was saved."""
    path = FIXTURES / f"format_{version}.pt"
    return load(path), json.loads(path.with_suffix(".json").read_text())


def test_plain_torch_opens_it(version):
    saved = torch.load(FIXTURES / f"format_{version}.pt")
    assert saved["format"] == version and saved["config"]


def test_it_has_the_features_and_the_predictions_that_it_had(version):
    agent, then = opened(version)
    observations, rewards, actions = then["observations"], then["rewards"], then["actions"]
    assert agent.steps == then["steps"]
    last_actions, last_rewards = torch.tensor([[-1, *actions]]), torch.tensor([[0, *rewards]])
    features, _ = agent.state(agent.encode(observations)[None], last_actions, last_rewards)
    assert [row.nonzero()[:, 0].tolist() for row in features[0]] == then["features"]
    answers = agent.eval().watch(observations, rewards, actions)
    assert answers.keys() == then["predictions"].keys()
    for name, expected in then["predictions"].items():
        assert answers[name] == pytest.approx(expected, abs=1e-4)


def test_it_still_does_what_it_learned_and_can_learn_more(version):
    agent, then = opened(version)
    agent.eval().greedy = True
    first, *later = then["observations"]
    steps = zip(then["rewards"][:-1], later, strict=False)
    *way, choice = agent.start(first), *(agent.step(*step, False, False) for step in steps)
    assert set(way) == {2} and choice == then["actions"][-1]  # it walks on, and takes the arm that its cue named
    agent.train().watch(then["observations"], then["rewards"], then["actions"], terminated=True)
    assert agent.steps == then["steps"] + len(then["actions"])
