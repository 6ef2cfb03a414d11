import pytest

from tenure.agent import Agent, AgentConfig
from tenure.envs import make

ROOM = {"layout": ["....."] * 3, "period": 500}


def trained(env, steps, seed=0, **settings):
    settings["state"] = {"capacity": 192, "places": 64} | settings.get("state", {})
    agent = Agent(env.observation_space, env.action_space, AgentConfig.from_dict(settings), seed=seed)
    action = agent.start(env.reset(seed=0)[0])
    for _ in range(steps):
        observation, reward, terminated, truncated, _ = env.step(action)
        action = agent.step(reward, observation, terminated, truncated)
        if action is None:
            action = agent.start(env.reset()[0])
    return agent


@pytest.fixture(scope="session")
def train():
    return trained


@pytest.fixture
def maze():
    return make("TMaze-v0", length=4, noise=0)


@pytest.fixture(scope="session")
def maze_agent():
    return trained(make("TMaze-v0", length=4, noise=0), 20_000, predictions={"pay": {"discount": 0.5}})


@pytest.fixture
def room():
    return make("MovingGoal-v0", **ROOM)


@pytest.fixture(scope="session")
def room_agent():
    return trained(make("MovingGoal-v0", **ROOM), 6000, objective="average")
