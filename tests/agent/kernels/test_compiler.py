"""The compiler on small parts of its own."""

import importlib.util
import os
import subprocess
import sys

import pytest
from numba.core.caching import FunctionCache

from tenure.agent.kernels import primitives
from tenure.agent.kernels.runner import POLL, Runner

SOURCE = """
import torch

from tenure.agent.kernels.part import Part, scalar

FACTOR = 1

def scaled(amount):
    return FACTOR * amount

class Tally(Part):
    def __init__(self):
        super().__init__()
        self.sum, self.limit = scalar(0), 5

    def add(self, amount):
        if amount > self.limit:
            raise ValueError(amount)
        self.sum += scaled(amount)

class Whole(Part):
    def __init__(self, tally=Tally):
        super().__init__()
        self.tally, self.row = tally(), torch.zeros(3)

    def read(self, k):
        return self.row[k]

    def add_twice(self, amount):
        self.tally.add(amount)
        self.tally.add(amount)
        return self.tally.sum
"""


@pytest.fixture
def tally(tmp_path, monkeypatch):
    (tmp_path / "tally.py").write_text(SOURCE)
    spec = importlib.util.spec_from_file_location("tally", tmp_path / "tally.py")
    monkeypatch.setitem(sys.modules, "tally", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return module


def compiled(whole):
    runner = Runner(whole, "add_twice", public="tally")
    return lambda amount: runner.run(whole, (amount,))


def test_compiled_code_shares_the_parts_state_and_raises_its_errors(tally):
    add_twice = compiled(whole := tally.Whole())
    assert (add_twice(1), whole.add_twice(2), add_twice(3)) == (2, 6, 12)
    with pytest.raises(ValueError, match="^7$"):
        add_twice(7)
    whole.tally.limit = 7
    assert add_twice(7) == whole.state_dict()["tally.sum"] == 26


def test_an_override_is_compiled_and_may_call_what_it_overrides(tally):
    base = tally.Tally

    class Doubling(base):
        def add(self, amount):
            super().add(2 * amount)

    class AndOne(Doubling):
        def add(self, amount):
            super().add(amount)
            base.add(self, 1)

    class Negated(tally.Whole):
        def add_twice(self, amount):
            return -super().add_twice(amount)

    wholes = tally.Whole(), tally.Whole(Doubling), tally.Whole(AndOne), Negated(AndOne)
    assert [compiled(whole)(2) for whole in wholes] == [4, 8, 10, -10]


@pytest.mark.parametrize("patched", ["constant", "function", "method"])
def test_a_patch_takes_effect_at_the_next_call_and_ends_when_it_is_undone(tally, patched):
    add_twice, add = compiled(tally.Whole()), tally.Tally.add
    patches = {
        "constant": (tally, "FACTOR", 3),
        "function": (tally, "scaled", lambda amount: 3 * amount),
        "method": (tally.Tally, "add", lambda self, amount: add(self, 3 * amount)),
    }
    assert add_twice(1) == 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*patches[patched])
        assert add_twice(1) == 8
    assert add_twice(1) == 10


def test_a_global_that_its_own_module_assigns_to_is_noticed(tally):
    add_twice = compiled(tally.Whole())
    add_twice(1)
    vars(tally)["FACTOR"] = 0
    totals = [add_twice(1) for _ in range(POLL + 1)]
    assert totals[-1] == totals[-2]


def test_a_patch_that_cannot_take_effect_raises(tally, monkeypatch):
    add_twice = compiled(whole := tally.Whole())
    add_twice(1)
    whole.tally.add = lambda amount: None
    with pytest.raises(TypeError, match="add was replaced on one part"):
        add_twice(1)
    monkeypatch.setattr(primitives, "TRACE_FLOOR", 0.5)
    with pytest.raises(RuntimeError, match="patch them before the first step"):
        compiled(tally.Whole())(1)


def test_neither_a_patch_nor_bounds_checks_reach_another_process_through_the_cache(tally, tmp_path):
    program = """
import sys, tally
from tenure.agent.kernels.runner import Runner
tally.FACTOR = int(sys.argv[1])
whole = tally.Whole()
print(Runner(whole, "add_twice", "tally").run(whole, (1,)))
print(Runner(whole, "read", "tally").run(whole, (int(sys.argv[2]),)))
"""

    def run(*arguments, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run("5", "0").stdout.split() == ["10", "0.0"] and list(tmp_path.glob("cache/**/*.nbc"))
    checked = run("1", "3", NUMBA_BOUNDSCHECK="1")
    assert checked.stdout.split() == ["2"] and "IndexError" in checked.stderr
    assert run("1", "0").stdout.split() == ["2", "0.0"]


def test_it_runs_where_no_folder_can_keep_the_code(tally, monkeypatch, caplog):
    monkeypatch.setattr(FunctionCache._impl_class, "_locator_classes", [])  # as when none is writable
    tally.FACTOR = 11
    assert compiled(tally.Whole())(1) == 22 and "NUMBA_CACHE_DIR" in caplog.text
