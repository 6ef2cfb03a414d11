"""Times jobs side by side, and turns the timings into the lines of a table."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tenure.scripts.benchmarks import processes
from tenure.scripts.benchmarks.costs import SPEED, Trial
from tenure.scripts.benchmarks.jobs import Job
from tenure.scripts.benchmarks.metrics import Figure
from tenure.scripts.benchmarks.table import row, show, show_spread
from tenure.scripts.benchmarks.trial import WHOLE
from tenure.scripts.run.loop import RunError

_STEPS = 20_000
_RATIO = Figure("times")


class Target(NamedTuple):
    sign: str  # ≥ or ≤
    must: float
    aim: float | None = None

    def cells(self, value: float) -> list[str]:
        holds = {"≥": operator.ge, "≤": operator.le}[self.sign](value, self.must)
        aim = "" if self.aim is None else f"{self.aim:g}"
        return [f"{self.sign} {self.must:,g}", aim, "yes" if holds else "**no**"]


@dataclass
class Rig:
    """Runs trials, one at a time."""

    seeds: Sequence[int]  # one for each repeat
    steps: int | None  # replaces every budget
    scratch: Path

    def job(self, task: str, setting: str = "default", steps: int = _STEPS) -> Job:
        return Job.compose(task, setting).replace(steps=self.steps or steps, seed=self.seeds[0])

    def run(self, job: Job, kind: str = WHOLE, keep: Path | None = None) -> Trial:
        [file] = processes.run_trials({self.scratch / "trial.json": job}, kind=kind, keep=keep)
        trial = Trial.read(job, file)
        if trial.diverged:
            raise RunError(f"{job.setting} diverged on {job.task_name} with seed {job.run.seed}")
        return trial

    def interleave(self, *jobs: Job, kind: str = WHOLE) -> list[Sequence[Trial]]:
        """For each job, its trial in each repeat."""
        repeats = [[self.run(job.replace(seed=seed), kind) for job in jobs] for seed in self.seeds]
        return list(zip(*repeats, strict=True))


def read(figure: Figure, trials: Sequence[Trial]) -> list[float]:
    return [trial.figures()[figure] for trial in trials]


def step_times(trials: Sequence[Trial]) -> list[float]:
    """In µs."""
    return [1e6 / speed for speed in read(SPEED, trials)]


def ratio(title: str, figure: Figure, above: Sequence[float], below: Sequence[float], target: Target | None) -> str:
    """The median of the repeats' ratios. A repeat in which neither side has a figure counts against the target."""
    ratios = [a / b for a, b in zip(above, below, strict=True)]
    worst = 0 if target and target.sign == "≥" else math.inf
    ratios = [worst if math.isnan(each) else each for each in ratios]
    sides = f"{show(figure, median(above))} / {show(figure, median(below))} {figure.name}"
    verdict = target.cells(median(ratios)) if target else [""] * 3
    return row(title, sides, show_spread(_RATIO, ratios).replace("none", "∞"), *verdict)
