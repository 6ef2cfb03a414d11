"""The commands on environments that are ordinary, but not like Gymnasium's own."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageSequence

TINY = "agent.state.places=16 agent.state.capacity=8 agent.options.count=0"


def train(name, kind=None):
    return f"train {TINY} env.id=odd_envs:{name}-v0" + (f" env.kwargs.kind={kind}" if kind else "")


def returns(runs, run):
    return [float(row["return"]) for row in runs.rows(run, "episodes")]


def score(tenure, arguments=""):
    tenure(f"eval run=run episodes=1 {arguments}")
    return json.loads(Path("run/eval.json").read_text())["reward_rate"]


def as_in_release_1(runs, run):
    checkpoint = runs.checkpoint(run)
    for key in ("blueprint", "statistics", "digests"):
        checkpoint["run"].pop(key, None)
    torch.save(checkpoint, f"{run}/checkpoints/last.pt")


def test_keys_that_are_not_text_are_saved_and_read_back(tenure, runs):
    tenure(f"{train('Keys')} steps=7 out=run")
    tenure("train steps=10 out=run resume=true")
    assert runs.step("run") == 10 and score(tenure) == 1


def test_an_argument_that_could_not_be_read_back_is_refused_at_the_start(tenure):
    Path("mine/env").mkdir(parents=True)
    Path("mine/env/odd.yaml").write_text("id: odd_envs:Keys-v0\nkwargs: {kind: !!python/object/apply:pathlib.Path [a]}")
    assert "env.kwargs.kind" in tenure("train --config-dir mine env=odd steps=1 out=run", code=1).last_line
    assert not Path("run").exists()


def test_one_seed_gives_one_run_whatever_the_environment_draws_on(tenure, runs):
    for arguments in ("steps=12 out=broken", "steps=30 out=whole", "steps=30 out=other seed=1"):
        tenure(f"{train('Dice')} log_every=2 {arguments}")
    assert "warning" not in tenure("train steps=30 out=broken resume=true").err
    broken, whole, other = (
        pd.read_csv(f"{run}/metrics.csv").filter(like="info/") for run in ("broken", "whole", "other")
    )
    assert broken.equals(whole) and (whole != other).any().tolist() == [True] * 6


def test_each_number_in_info_is_logged(tenure, runs):
    tenure(f"{train('Chatty')} steps=5 out=run")
    [row] = runs.rows("run", "metrics")
    assert float(row["reward_rate"]) == 2
    assert {name.removeprefix("info/"): float(row[name]) for name in row if name.startswith("info/")} == {
        **{"arm/speed": 1, "arm/joints/0": 2, "scalars[0]": 3, "scalars[1]": 4, "scalars[2]": 5},
        **{"grid[0][0]": 6, "grid[0][1]": 7, "pose/x": 8, "pose/y": 9, "two lines": 1, "gap": 10},
    }


def test_frames_of_any_scale_give_the_picture(tenure):
    tenure(f"{train('Painter')} steps=0 out=run")
    for kind in ("unit", "bytes", "signed", "grey", "tensor"):
        tenure(f"eval run=run steps=1 gif=a.gif env.kwargs.kind={kind}")
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open("a.gif"))]
        assert [(frame.shape, frame.mean()) for frame in frames] == [((8, 6, 3), 1), ((8, 6, 3), 191)]


def test_other_bounds_are_evaluated_and_trained_on_with_a_warning(tenure, runs):
    tenure(f"{train('Series')} steps=5 out=run")
    assert "warning" not in tenure("eval run=run steps=5").err
    assert "warning: the bounds of real differ" in tenure("eval run=run steps=5 env.kwargs.most=9").err
    tenure("train env.id=odd_envs:Series-v0 env.kwargs.most=9 init=run steps=5 out=more")
    tenure("train steps=10 out=more resume=true")
    assert runs.step("more") == 10


@pytest.mark.parametrize(("kind", "expected"), [("library", 1.46), ("own", 2.5), ("unpicklable", 1.46)])
def test_a_wrappers_trained_statistics_go_wherever_the_agent_does(tenure, runs, kind, expected):
    tenure(f"{train('Normalised', kind)} steps=300 out=run")
    assert score(tenure) == pytest.approx(expected, rel=0.02)
    tenure(f"{train('Normalised', kind)} init=run steps=5 out=next")
    tenure("train steps=305 out=run resume=true")
    assert [returns(runs, run)[-1] / 5 for run in ("next", "run")] == pytest.approx([expected] * 2, rel=0.02)


def test_the_statistics_of_release_1_are_read_without_running_its_pickle(tenure, runs, monkeypatch):
    tenure(f"{train('Normalised', 'library')} steps=300 out=run")
    as_in_release_1(runs, "run")
    monkeypatch.setattr(gym.Space, "__setstate__", lambda *_: pytest.fail("the pickle ran"))
    assert score(tenure) == pytest.approx(1.46, rel=0.02)


def test_a_resume_takes_up_an_edited_constant_and_says_so(tenure, runs, monkeypatch):
    tenure(f"{train('Wage')} steps=7 out=run")
    monkeypatch.setenv("WAGE", "3")
    assert "edited, so the new one is used; changed: Wage.wage" in tenure("train steps=14 out=run resume=true").err
    assert "warning" not in tenure("train steps=17 out=run resume=true").err
    assert returns(runs, "run") == [5, 15, 15]


SOURCE = """
import gymnasium as gym
from odd_envs import Brief

class Edited(Brief):
    def __init__(self):
        {init}
    def reset(self, **kwargs):
        {reset}
        return super().reset(**kwargs)
    def pay(self, action):
        return {pay}

gym.register("Edited-v0", Edited)
"""


@pytest.mark.parametrize(
    ("edit", "released", "told", "expected"),
    [
        ({"pay": "1  # a remark"}, False, None, [5, 5]),
        ({"pay": "2.0"}, False, "goes on with the new code", [5, 8]),
        ({"init": "self.bonus = 2", "pay": "self.bonus"}, False, "changed: Edited.bonus", [5, 10]),
        ({"init": "self.bonus = 2", "pay": "self.bonus"}, True, "changed: Edited.bonus", [5, 10]),
        ({"reset": "self.bonus = 2", "pay": "self.bonus"}, False, "changed: Edited.bonus", [5, 10]),
    ],
)
def test_a_resume_goes_on_with_edited_code(tenure, runs, edit, released, told, expected):
    def run(arguments, **lines):
        Path("edited.py").write_text(SOURCE.format(**{"init": "pass", "reset": "pass", "pay": "1"} | lines))
        try:
            return tenure(f"train {TINY} env.id=edited:Edited-v0 out=run resume=true {arguments}").err
        finally:
            del sys.modules["edited"], gym.registry["Edited-v0"]

    run("steps=7")
    if released:
        as_in_release_1(runs, "run")
    said = run("steps=12", **edit)
    assert told in said if told else "warning" not in said
    assert returns(runs, "run") == expected
