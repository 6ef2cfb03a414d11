"""A user's own search control, backup and type of feature."""

import inspect
from pathlib import Path

import pytest

from tenure.agent import analysis, load

from .support import Corridor, Life, changed

OWN = {
    "state": {"features": {"rule": "own_parts.FarEnd"}},
    "planning": {
        "search_control": {"rule": "own_parts.Surprising"},
        "backup": {"rule": "own_parts.Constant", "arguments": {"level": 7.0}},
    },
}


@pytest.fixture(autouse=True)
def path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)


@pytest.mark.filterwarnings("error:.*cannot be compiled")
def test_they_are_compiled_take_effect_and_resume_exactly(tmp_path):
    life, plain = Life(OWN), Life()
    life.go(600), plain.go(600)
    assert life.agent.search_control.priority.any()
    seen = [Corridor().reset() | {"cell": cell} for cell in range(5)]
    replay, features = analysis.replay(life.agent, seen), analysis.features(life.agent)
    assert replay.features[features.query("definition == 'far=on'").index[0]].tolist() == [False] * 3 + [True] * 2
    assert replay.values.mean() > 3 > analysis.replay(plain.agent, seen).values.mean()

    life.agent.save(tmp_path / "agent.pt")
    resumed = life.continued_by(load(tmp_path / "agent.pt"))
    assert resumed.go(300) == life.go(300) and not changed(life.agent, resumed.agent)


def test_code_that_cannot_be_compiled_is_named_by_its_line_and_runs_in_torch():
    life = Life(planning={"search_control": {"rule": "own_parts.Uncompilable"}})
    line = inspect.getsourcelines(life.agent.search_control.choose)[1] + 1
    with pytest.warns(UserWarning, match=f"own_parts.py, line {line}, cannot be compiled.*torch backend"):
        life.go(3)
    assert life.agent.statistics()["planning/backups"] > 3


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"rule": "own_parts.Missing"}, "cannot build own_parts.Missing"),
        ({"rule": "own_parts.FarEnd"}, "not a subclass of tenure.agent.plugins.SearchControl"),
        ({"rule": "own_parts.Surprising", "arguments": {"shar": 1}}, "unexpected keyword argument 'shar'"),
    ],
)
def test_a_class_that_cannot_be_built_is_refused(rule, message):
    with pytest.raises(ValueError, match=message):
        Life(planning={"search_control": rule})
