"""How the parts stand to each other."""

import ast
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tenure.agent import load
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.random import Random
from tenure.agent.values.value import Value

from .outside_head import live
from .support import Corridor, Life, changed, everything, features, mature, snapshot

PARTS = [part for part in Life().agent.modules() if isinstance(part, Part) and part.needs()]


def path_of(node):
    """The names in `self.a.b[i].c`."""
    if isinstance(node, ast.Subscript):
        return path_of(node.value)
    return [*path_of(node.value), node.attr] if isinstance(node, ast.Attribute) else [getattr(node, "id", None)]


@pytest.mark.parametrize("part", PARTS, ids=lambda part: type(part).__name__)
def test_a_part_neither_writes_to_those_that_it_is_handed_nor_takes_parts_out_of_them(part):
    for node in ast.walk(ast.parse(inspect.getsource(type(part)))):
        path = path_of(node)
        path = path[path[0] == "self" :]
        if len(path) > 1 and path[0] in part.needs():
            assert isinstance(node.ctx, ast.Load), path
            assert not isinstance(getattr(getattr(part, path[0]), path[1], None), Part), path


def test_a_part_has_one_owner_and_gets_just_what_it_declares():
    owner, other = Part(), Part()
    owner.random = Random(0)
    with pytest.raises(TypeError, match="random has an owner already"):
        other.random = owner.random
    with pytest.raises(TypeError, match=r"Value needs the parts \[.*'pool'"):
        Value(False, 0.9, 0.3, 0.8)


def test_a_question_changes_nothing():
    agent = mature().agent
    before, x = snapshot(agent), features(agent, Corridor().reset())
    agent.planner.logits(x, everything(agent), True), agent.offers.winner(x), agent.value.predict(x), agent.statistics()
    for models in (agent.models, agent.option_models):
        models.backed_up(0, x)
    assert not changed(before, agent)


def test_actions_and_options_answer_eq_5_alike():
    agent = mature().agent
    x, prices = features(agent, Corridor().reset()), agent.models.prices(agent.value.discount)
    quick = agent.models.all_backed_up(x, prices, False).tolist()
    assert [agent.models.backed_up(a, x) for a in range(3)] == pytest.approx(quick, abs=1e-5)
    models, options, v = agent.option_models, range(agent.options.count), agent.value.predict(x)
    gains = [models.gain(models.project(o, agent.tenure.places(x)), prices) for o in options]
    assert any(gains) and [models.backed_up(o, x) - v for o in options] == pytest.approx(gains, abs=1e-5)


def test_a_head_from_outside_lives_a_compiled_life_under_bounds_checks(tmp_path):
    """In a process of its own, since Numba reads the switch once. The agent's whole step is checked too."""
    code = f"from {Path(__file__).parent.name}.outside_head import live; live('numba', 3000, r'{tmp_path}/agent.pt')"
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], env=environment, check=True)
    saved = torch.load(tmp_path / "agent.pt")
    assert saved["knowledge"]["features/replaced"] > 0
    assert saved["extensions"]["occupancy.forgotten"] == saved["knowledge"]["features/made"]


def test_a_head_from_outside_works_in_plain_torch_and_its_checkpoint_opens_without_it(tmp_path):
    live("torch", 8, tmp_path / "agent.pt")
    with pytest.warns(UserWarning, match="Agent has no occupancy"):
        assert load(tmp_path / "agent.pt").steps == 8
