"""Saving and loading."""

import errno
import os
import tracemalloc
import zipfile

import numpy as np
import pytest
import torch
from gymnasium import spaces

from tenure.agent import Agent, load, schema
from tenure.agent.analysis import replay

from .support import BACKENDS, STEPS, Life, build, changed, mature


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.pt"


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_loaded_agent_acts_and_learns_identically(backend, path):
    life = mature(backend)
    life.agent.save(path)
    twin, untrained = life.continued_by(load(str(path))), life.continued_by(Life(backend=backend).agent)
    assert twin.agent.config == life.agent.config
    assert twin.agent.observation_space == life.agent.observation_space
    assert twin.go(2 * STEPS[backend]) == life.go(2 * STEPS[backend])
    assert not changed(life.agent, twin.agent) and changed(life.agent, untrained.agent)


@pytest.mark.parametrize("objective", ["episodic", "average"])
def test_a_life_may_be_saved_at_any_step(objective):
    """Anything that a step changed outside `state_dict()` would be lost at one of these breaks."""
    unbroken, broken, actions = Life(objective=objective), Life(objective=objective), []
    for _ in range(12):
        broken.agent = Agent.from_checkpoint(broken.agent.checkpoint())
        actions += broken.go(211)
    assert actions == unbroken.go(len(actions)) and not changed(unbroken.agent, broken.agent)


def test_the_schema_names_every_tensor_but_those_that_a_life_does_not_change():
    agent = mature().agent
    saved, named = agent.checkpoint(), {*schema.KNOWLEDGE.values(), *schema.RESUME.values()}
    assert not saved["extensions"] and len(named) == len(schema.KNOWLEDGE | schema.RESUME)
    assert set(changed(Life().agent, agent)) <= named


def test_knowledge_alone_gives_the_same_answers_and_goes_on_learning():
    life = mature()
    twin = Agent.from_checkpoint(life.agent.checkpoint() | {"resume": {}})
    history = [life.world.reset(), life.world.step(2)[1]], [0.0], [2]
    ours, theirs = replay(twin, *history), replay(life.agent, *history)
    for table in ("values", "features", "predictions", "backed_up", "options", "projections"):
        assert getattr(ours, table).equals(getattr(theirs, table))
    twin.watch(*history)
    assert twin.steps == life.agent.steps + 1


def test_saving_copies_no_tensor(path):
    agent = build(3000, 8, state={"places": 512})
    weights = agent.models.change.weights
    assert agent.checkpoint()["knowledge"]["action_models/change"].data_ptr() == weights.data_ptr()
    tracemalloc.start()
    agent.save(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < weights.nbytes / 10


def test_plain_torch_load_opens_a_checkpoint_made_from_numpy_numbers(path):
    observations = spaces.MultiDiscrete(np.array([2, 3]))
    observations.names = np.array(["door", "key"])
    agent = build(observations, spaces.Discrete(np.int64(2)), discount=np.float32(0.5), options={"count": np.int8(1)})
    agent.save(path)
    saved = torch.load(path)
    assert saved["format"] == 2 and saved["config"]["discount"] == 0.5
    assert saved["knowledge"]["value/weights"].equal(agent.value.gvf.weights)
    assert load(path).observation_space.names == ["door", "key"]


def test_a_run_folder_gives_its_last_checkpoint_or_a_kept_one(tmp_path):
    life = Life()
    for name in ("step_5.pt", "last.pt"):
        life.go(5)
        life.agent.save(tmp_path / "checkpoints" / name)
    assert (load(tmp_path).steps, load(tmp_path, step=5).steps) == (10, 5)
    with pytest.raises(FileNotFoundError, match="step_6.pt; that folder has: last.pt, step_5.pt"):
        load(tmp_path, step=6)
    with pytest.raises(ValueError, match="step=5 needs a run folder"):
        load(tmp_path / "checkpoints" / "last.pt", step=5)


def test_a_failed_save_leaves_the_last_checkpoint_whole(path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    life = Life()
    life.agent.save(path)
    life.go(5)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        life.agent.save(path)
    assert load(path).steps == 0 and list(path.parent.iterdir()) == [path]


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes(byte ^ 1 for byte in data[middle : middle + 200]) + data[middle + 200 :]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-1], flipped, lambda data: b"text"],
    ids=["empty", "half", "one byte short", "flipped bits", "text"],
)
def test_a_damaged_file_gets_a_clear_error(path, damage):
    build(2, 2).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="agent.pt is truncated or damaged"):
        load(path)


def test_another_zip_file_gets_a_clear_error(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "text")
    with pytest.raises(ValueError, match="is not a checkpoint"):
        load(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda saved: saved["knowledge"], "is not a Tenure checkpoint"),
        (lambda saved: saved | {"format": 99}, "has format 99.*upgrade"),
        (lambda saved: {"format": 1}, "has no action_space and no config"),
        (lambda saved: saved | {"knowledge": {}}, "has no action_models/change"),
        (lambda saved: saved | {"config": {}}, "tensors do not fit its settings"),
    ],
)
def test_other_contents_get_a_clear_error(path, edit, message):
    torch.save(edit(build(2, 2).checkpoint()), path)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_loading_runs_no_pickled_code(path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("ran")),)

    torch.save(build(2, 2).checkpoint() | {"extra": Marker()}, path)
    with pytest.raises(ValueError, match="is not a checkpoint"):
        load(path)
    assert not path.with_name("ran").exists()


def test_an_agent_from_a_device_that_is_missing_here_loads_on_the_cpu():
    saved = build(2, 2, backend="torch").checkpoint()
    saved["config"]["device"] = "cuda:99"
    agent = Agent.from_checkpoint(saved)
    assert agent.config.device == "cpu" and agent.start(0) in (0, 1)
