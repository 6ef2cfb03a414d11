"""Run folders as tables."""

import io
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from tenure.agent.run_files import from_cell, leaves, unescaped

_TABLES = ("metrics", "episodes", "events")


@dataclass(frozen=True)
class Job:
    """One run folder. It may be in any condition, still being written included."""

    name: str
    path: Path
    settings: dict[str, Any]  # by dotted key
    status: str  # finished, unfinished or failed
    error: str

    def table(self, name: str) -> pd.DataFrame:
        return _read_table(self.path / f"{name}.csv")


def load_sweep(folder: str | os.PathLike[str], table: str = "metrics") -> pd.DataFrame:
    """The rows of `table` from every run at or below `folder`, with each run's `job`, `status`, `error` and settings.

    A run that has no rows, such as one that failed to start, gets one with no figures.
    """
    if table not in _TABLES:
        raise ValueError(f"table must be {' or '.join(_TABLES)}, not {table!r}")
    jobs = find_jobs(folder)
    about = pd.DataFrame([{"job": job.name, "status": job.status, "error": job.error} | job.settings for job in jobs])
    tables = [job.table(table).assign(job=job.name) for job in jobs]
    return about.merge(pd.concat([rows for rows in tables if len(rows)] or tables), "left", "job")


def find_jobs(folder: str | os.PathLike[str]) -> list[Job]:
    root = Path(folder).expanduser()
    configs = sorted(root.rglob("config.yaml"))
    runs = [
        file.parent for file in configs if any(map(Path.exists, map(file.with_name, ("versions.yaml", "error.txt"))))
    ]
    if not runs:
        raise FileNotFoundError(f"there is no run in {root}")
    return [_read_job(run, root.resolve().name if run == root else run.relative_to(root).as_posix()) for run in runs]


def _read_job(path: Path, name: str) -> Job:
    try:
        pairs = leaves(unescaped(yaml.safe_load((path / "config.yaml").read_bytes())))
        # A list becomes text, so that a table can be grouped by it.
        settings: dict[str, Any] = {
            key: json.dumps(value) if isinstance(value, list) else value for key, value in pairs
        }
    except (yaml.YAMLError, AttributeError) as error:
        raise ValueError(f"{path / 'config.yaml'} does not hold a run's settings") from error
    if (path / "error.txt").exists():
        return Job(name, path, settings, "failed", (path / "error.txt").read_text(encoding="utf-8").strip())
    steps, budget = _read_table(path / "metrics.csv")["step"], settings.get("steps")
    finished = budget is not None and (steps.max() if len(steps) else 0) >= budget
    return Job(name, path, settings, "finished" if finished else "unfinished", "")


def _read_table(path: Path) -> pd.DataFrame:
    data = path.read_bytes() if path.exists() else b""
    if b"\r" not in data:  # or a spreadsheet has saved it, and it is whole
        data = data.rpartition(b"\n")[0]  # the last line may be half written
    try:
        table = pd.read_csv(io.BytesIO(data or b"step"), dtype={"definition": str})
        table = table.dropna(subset="step").astype({"step": int})
    except (KeyError, ValueError) as error:
        raise ValueError(f"{path} is not as its run wrote it; save it with commas, as UTF-8") from error
    if "definition" in table:
        table["definition"] = table["definition"].map(from_cell, na_action="ignore").astype(table["definition"].dtype)
    return table
