"""The report of a sweep: groups of seeds, compared by interquartile means (Agarwal et al., 2021)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from tenure.agent.analysis.runs import Job
from tenure.conf.settings import CONTROLS
from tenure.scripts.pages.charts import Line, chart
from tenure.scripts.run.errors import RunError

_RESAMPLES = 2000
_PERCENTILES = (2.5, 97.5)
_POINTS = 50  # of a curve, at most
_FINAL_SHARE = 0.1  # of a run's steps, over which it is scored
_MOST_OF_THE_WAY = 0.9  # from the lowest curve's start to the highest score: the threshold, unless one is given
_NOT_COMPARED = {*CONTROLS, "seed"} - {"steps"}


class Comparison(NamedTuple):
    """A section's table, for export."""

    title: str
    rows: list[dict[str, Any]]


def iqm(scores: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the last axis."""
    return stats.trim_mean(scores, 0.25, axis=-1)


def resample(scores: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The IQM of `scores` [..., seeds] in each bootstrap resample of the seeds: [..., resamples]."""
    seeds = scores.shape[-1]
    return iqm(scores[..., random.integers(seeds, size=(_RESAMPLES, seeds))])


def compare(groups: Sequence[np.ndarray]) -> list[dict[str, Any]]:
    """Each group's IQM, and its difference from the highest, with intervals where there are two seeds or more."""
    random = np.random.default_rng(0)
    means, draws = [float(iqm(scores)) for scores in groups], [resample(scores, random) for scores in groups]
    top, rows = int(np.argmax(means)), []
    for k, scores in enumerate(groups):
        row: dict[str, Any] = {"iqm": means[k], "scores": sorted(scores), "highest": k == top}
        row["interval"] = np.percentile(draws[k], _PERCENTILES).tolist() if len(scores) > 1 else None
        row["difference"], row["difference_interval"] = means[k] - means[top], None
        if min(len(scores), len(groups[top])) > 1:
            row["difference_interval"] = np.percentile(draws[k] - draws[top], _PERCENTILES).tolist()
        rows.append(row)
    return rows


def sweep_page(jobs: list[Job], metric: str | None, threshold: float | None = None) -> dict[str, Any]:
    """What sweep.html shows. Returns of different tasks cannot be compared, so each task has its own section."""
    tasks = _split(jobs, lambda key: key.startswith("env.") or key == "csv")
    sections = [
        _section(label or _task_name(members[0]), members, metric, threshold) for label, members in tasks.items()
    ]
    finished = [job for job in jobs if job.status == "finished"]
    if metric and finished and not any("chart" in section for section in sections):
        names = ", ".join(finished[0].table("metrics").columns[1:])
        raise RunError(f"no finished job has logged metric={metric}; choose one of {names}")
    return {"jobs": jobs, "sections": sections, "problems": [job for job in jobs if job.status != "finished"]}


def _task_name(job: Job) -> str:
    return str(job.settings.get("env.id") or job.settings.get("csv"))


def _split(jobs: list[Job], counts: Callable[[str], bool]) -> dict[str, list[Job]]:
    """The jobs, by the values of those settings that count and that differ among them."""
    keys = dict.fromkeys(key for job in jobs for key in job.settings if counts(key))
    differing = [key for key in keys if len({repr(job.settings.get(key)) for job in jobs}) > 1]
    groups = defaultdict(list)
    for job in jobs:
        said = (key for key in differing if job.settings.get("init") or not key.startswith("transfer."))
        stated = [f"{key}={job.settings[key]}" for key in said if job.settings.get(key) not in (None, "")]
        groups[", ".join(stated)].append(job)
    return groups


def _section(title: str, jobs: list[Job], metric: str | None, threshold: float | None = None) -> dict[str, Any]:
    finished = [job for job in jobs if job.status == "finished"]
    if metric is None:
        episodic = any(job.settings["agent.objective"] == "episodic" for job in finished)
        metric = "return" if episodic and all(len(job.table("episodes")) for job in finished) else "reward_rate"
    rows, lines, scores, empty, every_curve = [], [], [], [], []
    for label, members in _split(jobs, lambda key: key not in _NOT_COMPARED).items():
        row = {"label": label or "default", "jobs": len(members)}
        logged = [series for job in members if job.status == "finished" and len(series := _series(job, metric))]
        if not logged:
            empty.append(row)
            continue
        steps = members[0].settings["steps"]
        edges = np.linspace(0, steps, 1 + min(_POINTS, *map(len, logged)))
        curves = np.stack([_means(series, edges) for series in logged], -1)
        band = np.percentile(resample(curves, np.random.default_rng(0)), _PERCENTILES, -1)
        lines.append(Line(str(row["label"]), edges[1:], iqm(curves), band))
        scores.append(np.array([_means(series, steps * np.array([1 - _FINAL_SHARE, 1]))[0] for series in logged]))
        rows.append(row)
        every_curve.append(curves)
    section: dict[str, Any] = {"title": title, "metric": metric, "empty": empty, "rows": []}
    if rows:
        section["chart"] = chart(f"{metric}: interquartile mean over seeds, with its 95% interval", lines, wide=True)
        compared = [row | figures for row, figures in zip(rows, compare(scores), strict=True)]
        if threshold is None:
            start, best = (
                min(np.nanmean(curves[~np.isnan(curves).all(1)][0]) for curves in every_curve),
                max(map(iqm, scores)),
            )
            threshold = float(start + _MOST_OF_THE_WAY * (best - start))
        for row, line, curves in zip(compared, lines, every_curve, strict=True):
            row |= pace(line.x, curves, threshold)
        section["rows"], section["threshold"] = sorted(compared, key=lambda row: -row["iqm"]), threshold
        section["table"] = Comparison(f"comparison {title}", [_flat(row, threshold) for row in section["rows"]])
    return section


def pace(steps: np.ndarray, curves: np.ndarray, threshold: float) -> dict[str, Any]:
    """The area under the `curves` [points, seeds] per step, and the steps at which they first reach the threshold."""
    reached, row = curves >= threshold, dict[str, Any]()
    figures = {"area": np.nanmean(curves, 0), "steps": np.where(reached.any(0), steps[reached.argmax(0)], np.inf)}
    for name, seeds in figures.items():
        bounds = np.percentile(resample(seeds, np.random.default_rng(0)), _PERCENTILES, method="nearest").tolist()
        row |= {name: float(iqm(seeds)), f"{name}_interval": bounds if len(seeds) > 1 else None}
    return row | {"reached": int(reached.any(0).sum())}


def _flat(row: dict[str, Any], threshold: float) -> dict[str, Any]:
    flat = {"settings": row["label"], "seeds": len(row["scores"]), "threshold": threshold, "reached": row["reached"]}
    for name, key, bounds in (
        ("score", "iqm", "interval"),
        ("area", "area", "area_interval"),
        ("steps", "steps", "steps_interval"),
    ):
        low, high = row[bounds] or (None, None)
        flat |= {name: row[key], f"{name}_low": low, f"{name}_high": high}
    return flat


def _series(job: Job, metric: str) -> np.ndarray:
    """Steps and values, [rows, 2]."""
    table = job.table("episodes" if metric in ("return", "length") else "metrics")
    return table[["step", metric]].dropna().to_numpy(float) if metric in table else np.empty((0, 2))


def _means(series: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean between each two edges. With no row there it is the last value before, or NaN if there is none."""
    ends = np.searchsorted(series[:, 0], edges, side="right")
    spans = zip(np.minimum(ends[:-1], ends[1:] - 1), ends[1:], strict=True)
    return np.array([series[start:end, 1].mean() if end else np.nan for start, end in spans])
