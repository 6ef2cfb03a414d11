"""Settings: what is refused before step 1, and what is warned of later."""

import copy
import dataclasses
import re

import numba
import numpy as np
import pytest
import torch
from gymnasium import spaces

from tenure.agent import Agent, AgentConfig, checks

from .support import TABULAR, Life, build, mature

PAIR = spaces.Discrete(2), spaces.Discrete(2)


def test_settings_that_are_left_out_keep_their_defaults():
    config, expected = AgentConfig.from_dict({"objective": "average", "options": {"count": 4}}), AgentConfig()
    expected.objective, expected.options.count = "average", 4
    assert config == expected != AgentConfig()
    assert AgentConfig.from_dict(dataclasses.asdict(config)) == config


def test_every_setting_has_a_description():
    def described(config):
        for setting in dataclasses.fields(config):
            yield setting.metadata["help"]
            if dataclasses.is_dataclass(setting.type):
                yield from described(setting.type)

    descriptions = list(described(AgentConfig))
    assert len(descriptions) > 20 and all(text.endswith(".") for text in descriptions)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optoins": {}}, "agent.optoins is not a setting; did you mean options?"),
        ({"state": {"capacty": 1}}, "agent.state.capacty is not a setting; did you mean capacity?"),
        ({"state": {"capacity": -1}}, "agent.state.capacity must be at least 0, not -1"),
        ({"state": {"places": 0}}, "agent.state.places must be at least 1, not 0"),
        ({"state": {"generate": "false"}}, "agent.state.generate must be true or false"),
        ({"options": {"count": 1.5}}, "agent.options.count must be a whole number"),
        ({"options": {"count": True}}, "agent.options.count must be a whole number"),
        ({"options": 4}, "agent.options must be a mapping of settings"),
        ({"planning": {"backups": None}}, "agent.planning.backups must be a whole number"),
        ({"objective": "avg"}, "agent.objective must be episodic or average, not 'avg'"),
        ({"backend": "jax"}, "agent.backend must be numba or torch"),
        ({"discount": 1.01}, "agent.discount must be at most 1"),
        ({"discount": np.nan}, "agent.discount must be at least 0, not nan"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        AgentConfig.from_dict(settings)


def test_a_configuration_made_by_hand_is_checked_and_copied():
    config = AgentConfig()
    agent = Agent(*PAIR, config)
    config.options.count = -1
    assert agent.config == AgentConfig()
    with pytest.raises(ValueError, match="agent.options.count must be at least 0"):
        Agent(*PAIR, config)
    with pytest.raises(TypeError, match="use AgentConfig.from_dict"):
        Agent(*PAIR, {"objective": "average"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"as_printed": True, "planning": {"models": "logistic"}}, "as_printed=true cancels agent.planning.models"),
        ({"state": {"generate": False, "generator": {"rule": "a.B"}}}, "generate=false cancels agent.state.generator"),
        ({"state": {"utility": {"arguments": {"rate": 1}}}}, "cancels agent.state.utility.arguments"),
        ({"state": {"gradient": {"rule": "crossprop"}}}, "units=0 cancels agent.state.gradient.rule"),
    ],
)
def test_settings_that_cancel_each_other_are_refused_together(settings, message):
    with pytest.raises(ValueError, match=message):
        build(2, 2, settings)


@pytest.mark.parametrize(
    "edit",
    [
        lambda agent: setattr(agent.config, "discount", 0.5),
        lambda agent: setattr(agent.config.planning, "backups", 0),
        lambda agent: setattr(agent.config.predictions["pay"], "discount", 0.5),
        lambda agent: agent.config.predictions.clear(),
        lambda agent: setattr(agent, "config", AgentConfig()),
    ],
)
def test_an_edited_configuration_stops_steps_and_saves(edit, tmp_path):
    life = copy.deepcopy(Life())
    life.go(1)
    edit(life.agent)
    for use in (lambda: life.go(1), lambda: life.agent.save(tmp_path / "agent.pt")):
        with pytest.raises(RuntimeError, match="agent.config was edited"):
            use()
    assert life.agent.steps == 1 and not list(tmp_path.iterdir())


def test_no_discount_gets_a_warning_at_the_start():
    with pytest.warns(UserWarning, match="agent.discount=1 .* use 0.99"):
        build(2, 2, discount=1)


def test_the_agent_runs_with_numbas_compiler_switched_off(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert Life().go(3) == Life(backend="torch").go(3)


@pytest.mark.parametrize("seed", [-1, 0.5, None, "1"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ValueError, match="the seed must be a whole number"):
        Agent(*PAIR, seed=seed)


@pytest.mark.parametrize(
    "settings",
    [
        {"state": {"capacity": 10**9}},
        {"state": {"places": 10**5}},
        {"state": {"gradient": {"units": 10**8}}},
        {"options": {"count": 10**7}},
        {"options": {"count": 10**4, "off_policy": "tdrc"}, "state": {"places": 512}},
    ],
)
def test_settings_that_would_exhaust_memory_are_refused(settings):
    with pytest.raises(ValueError, match=r"need [\d,]+ GB, over the limit of 8; lower agent\."):
        build(2, 2, settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"state": {"places": 400}},
        {"state": {"capacity": 2000}},
        {"state": {"gradient": {"units": 200, "rule": "crossprop"}}},
        {"options": {"count": 400, "off_policy": "tdrc"}},
    ],
)
def test_the_estimate_of_memory_is_right_within_a_factor_of_two(settings, monkeypatch):
    size = sum(tensor.nbytes for tensor in build(200, 6, settings).state_dict().values())
    monkeypatch.setattr(checks, "MOST_BYTES", 2 * size)
    build(200, 6, settings)
    monkeypatch.setattr(checks, "MOST_BYTES", size // 2)
    with pytest.raises(ValueError, match="over the limit"):
        build(200, 6, settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"state": {"capacity": 0}},
        {"state": {"capacity": 1}},
        {"state": {"places": 1}},
        {"options": {"count": 40}},
        {"discount": 0},
        {"discount": 1},
        {"state": {"capacity": 0, "places": 1}, "options": {"count": 0}, "planning": {"backups": 0}},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:with agent.discount=1")
def test_an_agent_lives_at_the_limits_of_its_settings(settings):
    life = Life(settings)
    life.go(1500)
    assert all(weights.isfinite().all() for weights in life.agent.parameters())
    plain = Life(settings, backend="torch").agent  # which, unlike compiled code, checks its indices
    plain.load_state_dict(life.agent.state_dict())
    life.continued_by(plain).go(2)
    assert plain.steps == 1502


@pytest.mark.parametrize(
    ("settings", "statistic"),
    [
        ({"state": {"generate": False}}, "features/made"),
        ({"state": {"replace": False}}, "features/replaced"),
        ({"planning": {"backups": 0}}, "planning/backups"),
        ({"options": {"count": 0}}, "options/made"),
    ],
)
def test_a_switch_stops_its_part(settings, statistic):
    life = Life(settings)
    life.go(3000)
    assert life.agent.statistics()[statistic] == 0 < mature().agent.statistics()[statistic]


@pytest.mark.parametrize(
    ("group", "name", "value", "tensor"),
    [
        ("learning", "value_step", 0.1, "value.gvf.weights"),
        ("learning", "policy_step", 0.5, "actor.weights"),
        ("learning", "model_step", 0.5, "models.change.weights"),
        ("learning", "option_step", 0.3, "subproblems.critic.weights"),
        ("learning", "trace_decay", 0.2, "value.gvf.weights"),
        ("options", "bonus", 5.0, "subproblems.critic.weights"),
        ("planning", "optimism", 0.05, "optimism.gvf.weights"),
        ("planning", "replays", 2, "replay.gvf.weights"),
        ("planning", "history", 512, "replay.gvf.weights"),
        ("state", "generation_rate", 0.5, "pool.made"),
        ("state", "maturity", 50, "pool.replaced"),
    ],
)
def test_a_setting_that_a_paper_would_sweep_acts(group, name, value, tensor):
    default = getattr(getattr(AgentConfig(), group), name)
    lives = [Life(), Life({group: {name: default}}), Life({group: {name: value}})]
    for life in lives:
        life.go(1500)
    plain, same, other = (life.agent.state_dict()[tensor] for life in lives)
    assert torch.equal(plain, same) and not torch.equal(plain, other)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "cuda"}, "agent.device=cuda needs agent.backend=torch"),
        ({"device": "cuda:99", "backend": "torch"}, "agent.device=cuda:99 is not available"),
        ({"device": "gpu", "backend": "torch"}, "agent.device=gpu is not available"),
    ],
)
def test_a_device_that_cannot_be_used_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        build(2, 2, settings)


def test_every_tensor_goes_to_the_device_that_is_named(monkeypatch):
    """The meta device stands in for a GPU. It holds no data, so it would be refused."""
    monkeypatch.setattr(checks, "is_available", lambda device: True)
    agent = Life(backend="torch", device="meta").agent
    held = [item for part in agent.modules() for item in (*vars(part).values(), *part.buffers(), *part.parameters())]
    assert {item.device.type for item in held if isinstance(item, torch.Tensor)} == {"meta"}


def test_compiled_code_refuses_an_agent_that_has_left_the_cpu():
    agent = build(2, 2)
    agent.start(0)
    with pytest.raises(ValueError, match="needs agent.backend=torch"):
        agent.to("meta").start(0)


@pytest.mark.parametrize(
    ("objective", "varies", "ends", "advice"),
    [
        ("average", False, True, "agent.objective=episodic"),
        ("average", True, False, None),
        ("episodic", True, False, "agent.objective=average"),
        ("episodic", False, True, None),
    ],
)
def test_an_objective_that_does_not_suit_the_task_gets_one_warning(objective, varies, ends, advice, recwarn):
    agent = build(1, 2, TABULAR, objective=objective, options={"count": 0}, planning={"backups": 0})
    action = agent.start(0)
    for step in range(1, checks.EVIDENCE + 100):
        action = agent.step(action if varies else 1, 0, ends and step % 50 == 0, False)
        action = agent.start(0) if action is None else action
    assert len(recwarn) == bool(advice)
    assert all(advice in str(warning.message) and warning.filename == __file__ for warning in recwarn)
