"""A user's plug-ins, which between them use every public method of the three classes."""

import torch

from tenure.agent.plugins import Backup, FeatureType, SearchControl


class Surprising(SearchControl):
    def setup(self, share=0.5):
        self.share, self.priority = share, torch.zeros(self.length)

    def observe(self, time, surprise):
        self.priority[time % self.length] = abs(surprise) + abs(self.reward_at(time))

    def backed_up(self, time, change):
        self.priority[time % self.length] = abs(change)

    def choose(self):
        time = self.oldest() + int(self.uniform() * (self.now() - self.oldest()))
        return time if self.priority[time % self.length] + self.value_at(time) > self.share else self.default()


class Mixed(Backup):
    def target(self, value, policy, actions, with_options):
        return 0.1 * value + 0.9 * super().target(value, policy, actions, with_options)


class FarHalf(FeatureType):
    def setup(self, entries):
        return [f"{entries[0]} far"]

    def compute(self, values, on):
        on[0] = values[0] > 12
