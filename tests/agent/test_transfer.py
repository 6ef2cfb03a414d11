"""What a new run takes from a trained agent."""

import pytest

from tenure.agent import analysis, transfer

from .support import Life, changed, mature, snapshot

WEIGHTS = {
    "features": ["state.literals", "tenure.holder"],
    "options": ["subproblems.actor.weights", "subproblems.critic.weights", "option_models.gvf.weights"],
    "models": ["models.change.weights"],
    "values": ["value.gvf.weights", "actor.weights", "replay.gvf.weights", "models.reward.weights"],
}


@pytest.mark.parametrize("kind", ["options", "models", "values"])
def test_one_kind_is_reset_and_the_others_are_kept(kind):
    agent = mature().agent
    before, new = snapshot(agent), transfer(agent, **{kind: "reset"})
    assert not changed(before, agent)
    for other, names in WEIGHTS.items():
        assert set(names).isdisjoint(changed(Life().agent if other == kind else agent, new)), other
    assert set(WEIGHTS[kind]) <= set(changed(agent, new))


@pytest.mark.parametrize("kind", WEIGHTS)
def test_a_frozen_kind_stays_while_the_others_learn(kind):
    life = mature()
    life = life.continued_by(transfer(life.agent, **{"features": "freeze", kind: "freeze"}))
    before = snapshot(life.agent)
    life.go(1500)
    moved = set(changed(before, life.agent))
    for other, names in WEIGHTS.items():
        assert moved.isdisjoint(names) if other in (kind, "features") else moved >= set(names), other


def test_resetting_everything_gives_a_newborn():
    new = transfer(mature().agent, features="reset", options="reset", models="reset", values="reset")
    assert not changed(Life().agent, new) and analysis.options(new).empty


@pytest.mark.parametrize(
    ("fates", "message"),
    [
        ({"features": "reset"}, "needs options=reset"),
        ({"values": "freeze"}, "needs features=freeze"),
        ({"models": "x"}, "keep or"),
    ],
)
def test_fates_that_cannot_go_together_are_refused(fates, message):
    with pytest.raises(ValueError, match=message):
        transfer(Life().agent, **fates)
