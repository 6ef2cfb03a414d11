"""A head that the package knows nothing of."""

import torch

from tenure.agent import Agent
from tenure.agent.kernels.part import scalar
from tenure.agent.learning.head import Head
from tenure.agent.state.history import History

from .support import Corridor, Life, changed


class Occupancy(Head):
    """The first time at which it saw each feature."""

    history: History

    def __init__(self, features, **parts):
        super().__init__(**parts)
        self.first_seen, self.forgotten = torch.zeros(features, dtype=torch.int64), scalar(0)

    def witness(self, x, action, reward, y):
        for i in x:
            if not self.first_seen[i]:
                self.first_seen[i] = self.history.now

    def forget(self, i):
        self.first_seen[i] = 0
        self.forgotten += 1

    def dismiss(self, i):
        pass


class Extended(Agent):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.occupancy = self.build(Occupancy, self.state.size)


def live(backend, steps, path):
    life = Life(backend=backend)
    life.agent = agent = Extended(Corridor.observation_space, Corridor.action_space, life.agent.config)
    life.go(steps)
    seen = agent.occupancy.first_seen > 0
    assert seen.any() and (agent.occupancy.first_seen >= agent.pool.born)[seen].all()  # none is an earlier holder's
    agent.save(path)
    twin = life.continued_by(Extended.load(path))
    assert twin.go(2) == life.go(2) and not changed(agent, twin.agent)
