"""A resume after a run's tables have been through a spreadsheet, or have lost rows."""

import csv
import re
import shutil
from pathlib import Path

import pytest
import torch

from tenure.conf.settings import TrainSettings
from tenure.scripts.run.loop import RunError
from tenure.scripts.run.training import Training

RUN = "train env.id=user_envs:Coin-v0 agent.state.places=16 agent.state.capacity=8 agent.options.count=0 log_every=20"


def quoted(text):
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in csv.reader(text.splitlines()))


def lines(change):
    return lambda text: "".join(change(text.splitlines(keepends=True)))


HARMLESS = [
    lambda text: "\ufeff" + re.sub(r"(?<=\d)\.0(?=,)", "", text).replace("\n", "\r\n").rstrip(),
    lambda text: quoted(text) + ",,\n\n",
]
HARMFUL = [
    lambda text: text.replace(",", ";").replace(".", ","),
    lambda text: "",
    lines(lambda rows: rows[:-1]),
    lines(lambda rows: rows[1:]),
    lines(lambda rows: rows[:1] + rows[:0:-1]),
    lines(lambda rows: rows[:2] + rows[1:]),
    lines(lambda rows: [*rows[:2], "my note,,\n", *rows[2:]]),
]


@pytest.fixture(params=["today", "release 1"])
def run(request, tenure, runs):
    tenure(f"{RUN} steps=60 out=run")
    if request.param == "release 1":
        checkpoint = runs.checkpoint("run")
        checkpoint["run"].pop("digests", None)
        torch.save(checkpoint, "run/checkpoints/last.pt")
    return Path("run")


def test_tables_saved_again_with_the_same_values_resume_to_the_same_result(tenure, runs, run):
    tenure(f"{RUN} steps=100 out=whole")
    for change, steps in zip(HARMLESS, (80, 100), strict=True):
        for table in run.glob("*.csv"):
            table.write_bytes(change(table.read_text()).encode())
        tenure(f"train steps={steps} out=run resume=true")
    for table in ("episodes", "events"):
        assert runs.rows("run", table) == runs.rows("whole", table)
    ours, whole = ([{k: float(v) for k, v in row.items()} for row in runs.rows(r, "metrics")] for r in (run, "whole"))
    assert ours == whole


def test_any_other_change_is_refused_before_anything_is_changed(runs, run):
    episodes, metrics = run / "episodes.csv", run / "metrics.csv"
    cases = [(episodes, change) for change in [*HARMFUL, lines(lambda rows: rows[:2] + rows[3:]), None]]
    for table, change in [*cases, (metrics, HARMFUL[0]), (metrics, HARMFUL[2])]:
        text = table.read_text()
        table.write_text(change(text)) if change else table.unlink()
        before = runs.files(run)
        with pytest.raises(RunError, match=f"{table} does not match"):
            Training(TrainSettings(out="run", resume=True, steps=80)).run()
        assert runs.files(run) == before
        table.write_text(text)


def test_rounded_values_are_refused_and_the_checkpoint_alone_goes_on_elsewhere(tenure, runs):
    tenure(f"{RUN} steps=60 out=run")
    metrics = Path("run/metrics.csv")
    metrics.write_text(re.sub(r"(\.\d{3})\d+", r"\1", metrics.read_text()))
    assert "copy checkpoints/" in tenure("train steps=80 out=run resume=true", code=1).last_line
    shutil.copytree("run/checkpoints", "new/checkpoints")
    assert "begin after step 60" in tenure("train steps=70 out=new resume=true").err
    tenure("train steps=80 out=new resume=true")
    assert [row["step"] for row in runs.rows("new", "episodes")] == ["63", "70", "77"]
