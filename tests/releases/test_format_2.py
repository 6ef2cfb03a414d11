"""Run folders of format 2 open whole and go on learning. Never write one again."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from tenure.agent import analysis, load

from .readings import skill
from .test_format_1 import SKILL_KEPT, assert_knows

FOLDER = Path(__file__).with_name("format_2")
RUNS = ["relations", "filters", "picture", "factored", "goals", "plugins"]


@pytest.fixture(autouse=True)
def saved_parts(folder):
    shutil.copy(FOLDER / "saved_parts.py", folder)


def said(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_it_opens_whole_and_is_whole_when_saved_again(name):
    assert torch.load(FOLDER / name / "checkpoints/last.pt")["format"] == 2
    agent = load(FOLDER / name)
    assert_knows(agent, said(name))
    agent.save("again.pt")
    assert_knows(load("again.pt"), said(name))


@pytest.mark.parametrize(
    ("name", "kind"), [("relations", "relation"), ("filters", "filter"), ("filters", "tile"), ("picture", "relation")]
)
def test_the_fixtures_hold_the_new_kinds_of_feature(name, kind):
    assert kind in set(analysis.features(load(FOLDER / name))["kind"])


@pytest.mark.parametrize("name", RUNS[:-1])
def test_it_resumes_keeps_its_skill_and_is_reported(name, tenure):
    run, then = Path(shutil.copytree(FOLDER / name, "run")), said(name)
    steps, more, novice = then["steps"], then["skill"]["steps"], then["skill"]["novice"]
    assert "not restored" not in tenure(f"train out=run resume=true steps={steps + more}").err
    assert skill(run, steps, more) > novice + SKILL_KEPT * (then["skill"]["resumed"] - novice) > novice
    tenure("report run=run")
    assert "data:image" in (run / "report.html").read_text()


def test_its_plug_ins_still_run():
    """On the torch backend, which saves a compilation."""
    saved = torch.load(FOLDER / "plugins/checkpoints/last.pt")
    saved["config"]["backend"] = "torch"
    torch.save(saved, "plain.pt")
    agent = load("plain.pt")
    before = agent.search_control.priority.clone()
    agent.watch(**said("plugins")["history"])
    assert before.any() and not agent.search_control.priority.equal(before)
