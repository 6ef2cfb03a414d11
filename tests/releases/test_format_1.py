"""Run folders of the first release open whole and go on learning. Never write one again.

The actions that an agent takes, and their probabilities, may change between releases. What it knows may not.
"""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence

from tenure.agent import analysis, load

from .readings import knowledge, skill

FOLDER = Path(__file__).with_name("format_1")
TRAINED = ["door_key", "moving_goal", "cart_pole", "t_maze", "gradient", "tdrc", "rules", "logistic", "paper"]
RUNS = [*TRAINED, "watch"]
COMPILED_APART = {"logistic": 32, "paper": 8}  # the steps that each takes on the slow torch backend
EXACT = ["features", "options", "on"]
SKILL_KEPT = 0.6  # of the way from a novice to what the release itself earned; the rest allows for another run's luck


def said(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def copy(name):
    """The run as `run`. One that would cost a compilation of its own is moved to the torch backend."""
    run = Path(shutil.copytree(FOLDER / name, "run"))
    if name in COMPILED_APART:
        saved = torch.load(run / "checkpoints/last.pt")
        saved["config"]["backend"] = saved["run"]["settings"]["agent"]["backend"] = "torch"
        torch.save(saved, run / "checkpoints/last.pt")
    return run


def assert_knows(agent, then):
    assert agent.steps == then["steps"]
    now = knowledge(agent, then["history"])
    for name, expected in then["knowledge"].items():
        found = json.loads(json.dumps(now[name]))
        assert (found["index"], found["columns"]) == (expected["index"], expected["columns"]), name
        if name in EXACT:
            assert found["data"] == expected["data"], name
        else:
            np.testing.assert_allclose(found["data"], expected["data"], rtol=1e-4, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("name", RUNS)
def test_it_opens_whole_and_is_whole_when_saved_again(name):
    agent = load(FOLDER / name)
    assert_knows(agent, said(name))
    agent.save("again.pt")
    assert_knows(load("again.pt"), said(name))


def test_a_snapshot_opens_and_knows_something_else():
    snapshot, then = load(FOLDER / "t_maze", step=5000), said("t_maze")
    assert snapshot.steps == 5000
    with pytest.raises(AssertionError):
        assert_knows(snapshot, then | {"steps": 5000})


@pytest.mark.parametrize("name", TRAINED)
def test_it_resumes_in_its_own_environment_and_keeps_its_skill(name, tenure):
    run, then = copy(name), said(name)
    steps, more = then["steps"], COMPILED_APART.get(name, then["skill"]["steps"])
    assert "not restored" not in tenure(f"train out=run resume=true steps={steps + more}").err
    assert load(run).steps == steps + more

    for table in ("episodes.csv", "metrics.csv", "events.csv"):
        before = pd.read_csv(FOLDER / name / table)
        pd.testing.assert_frame_equal(
            pd.read_csv(run / table).loc[before.index, before.columns], before, check_dtype=False
        )
    episodes = pd.read_csv(run / "episodes.csv")
    assert episodes["step"].tolist() == episodes["length"].cumsum().tolist()  # the episode under way went on

    novice, expert = then["skill"]["novice"], min(then["skill"]["resumed"], skill(run, steps // 2, steps // 2))
    if name != "paper":  # which learns no task
        assert skill(run, steps, more) > novice + SKILL_KEPT * (expert - novice) > novice


@pytest.mark.parametrize("name", TRAINED)
def test_it_evaluates(name, tenure):
    run, steps = copy(name), COMPILED_APART.get(name, 200)
    tenure(f"eval run=run steps={steps}")
    assert json.loads((run / "eval.json").read_text())["steps"] == steps


@pytest.mark.parametrize("name", RUNS)
def test_it_is_reported_and_tabulated(name, tenure):
    run = copy(name)
    tenure("report run=run")
    assert "data:image" in (run / "report.html").read_text()
    assert analysis.load_sweep(run)["step"].max() == said(name)["steps"]


def test_a_watcher_goes_on_with_another_recording(tenure):
    shutil.copy(FOLDER / "stream.csv", ".")
    run = copy("watch")
    tenure("watch csv=stream.csv action=press reward=pay episode=day ignore=[time] init=run out=more")
    assert load("more").steps == 2 * said("watch")["steps"]

    food = pd.read_csv("stream.csv")["food"].to_numpy()
    returns = np.array([food[t + 1 : t + 41] @ 0.8 ** np.arange(40) for t in range(1000)])
    novice, now = (
        np.mean((pd.read_csv(f"{out}/predictions.csv")["soon"][:1000] - returns) ** 2) for out in (run, "more")
    )
    assert now < 0.8 * novice


def test_every_built_in_environment_unpickles_and_goes_on_as_it_did():
    saved = pickle.loads(gzip.decompress((FOLDER / "environments.pickle.gz").read_bytes()))
    assert len(saved) == 9
    for name, (frozen, steps) in saved.items():
        env = pickle.loads(frozen)
        for action, *outcome in steps:
            assert data_equivalence(list(env.step(action)[:4]), outcome), name
