"""Subgoals that the user names."""

from itertools import islice

import numpy as np
import pytest
from gymnasium import spaces

from tenure.agent import Agent, AgentConfig, analysis
from tenure.envs import make
from tenure.scripts.run.loop import Position, interact

from ..support import Life, build


@pytest.mark.parametrize(("life", "steps", "arrives"), [(0, 15_000, True), (1, 15_000, True), (0, 0, False)])
def test_the_option_for_a_named_cell_reaches_it(life, steps, arrives):
    env = make("MovingGoal-v0")
    config = AgentConfig.from_dict({"objective": "average", "options": {"goals": ["cell=(4,9)"]}})
    agent = Agent(env.observation_space, env.action_space, config, life)
    list(islice(interact(agent, env, Position(life)), steps))
    [option], arrivals = analysis.options(agent).query("definition == 'cell=(4,9)'").index, 0
    for seed in range(10):
        run = analysis.run_option(agent, option, env, [env.reset(seed=seed)[0]], seed=seed, limit=100)
        arrivals += run.features.set_index("definition").loc["cell=(4,9)", "actual"] > 0
    assert (arrivals >= 9) == arrives


GOALS = ["cell=3", "cell=2 AND NOT bits[0]=1", "(cue=1) 3 steps ago", "cue=2, held"]


def test_goals_are_never_retired_and_show_under_their_words():
    life = Life(options={"count": 5, "goals": GOALS})
    born = analysis.options(life.agent)["definition"]
    life.go(5000)
    assert analysis.options(life.agent)["definition"][born.index].tolist() == born.tolist()
    assert {frozenset(words.split(" AND ")) for words in born} == {frozenset(words.split(" AND ")) for words in GOALS}


def test_a_relation_can_be_a_goal():
    words = "obs[:,:]=2 at [+0,+1] from obs[:,:]=1"
    agent = build(spaces.MultiDiscrete(np.full((6, 6), 3)), 2, options={"goals": [words]})
    assert analysis.options(agent)["definition"].tolist() == [words]


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        (["cel=3"], "there can be no feature 'cel=3'; did you mean 'cell=3'"),
        (["cell=1", "cell=1"], "named twice"),
        (["cell=1", "cell=2", "cell=3"], "raise agent.options.count"),
        ("cell=1", "must be a list"),
    ],
)
def test_a_goal_that_cannot_be_is_refused(goals, message):
    with pytest.raises(ValueError, match=message):
        Life(options={"goals": goals})
