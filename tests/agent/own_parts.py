"""Plug-ins, as a user would write them."""

import torch

from tenure.agent.plugins import Backup, FeatureType, SearchControl


class Surprising(SearchControl):
    def setup(self, share=0.5):
        self.share, self.priority = share, torch.zeros(self.length)

    def observe(self, time, surprise):
        self.priority[time % self.length] = abs(surprise)

    def choose(self):
        time = self.now() - 1 - int(self.uniform() * (self.now() - self.oldest()))
        return time if self.priority[time % self.length] > self.share * self.uniform() else self.default()


class Constant(Backup):
    def setup(self, level):
        self.level = level

    def target(self, value, policy, actions, with_options):
        return self.level


class FarEnd(FeatureType):
    def setup(self, entries):
        self.cell = entries.index("cell")
        return ["far"]

    def compute(self, values, on):
        on[0] = values[self.cell] > 2


class Uncompilable(SearchControl):
    def choose(self):
        return int(torch.randint(1, (1,))) + self.now() - 1
