"""Carries some of what an agent knows to another task with the same spaces."""

from tenure.agent import schema
from tenure.agent.agent import Agent

FATES = ("keep", "freeze", "reset")
# The beginnings of the names in the schema. What has no kind stays with the features.
_KINDS = {
    "options": ("options/", "option_models/", "critics/", "option_policies/", "planning/best", "behaviour/option"),
    "models": tuple(f"action_models/{name}" for name in ("change", "visits", "endings")) + ("search/flow",),
    "values": tuple(f"action_models/{name}" for name in ("reward", "rest", "squared_error"))
    + ("value/", "policy/", "replay/", "predictions/", "scale/", "sources/", "optimism/"),
}
_CACHED = ("action_models/worth", "action_models/stamp", "optimism/worth", "optimism/stamp")


def transfer(
    agent: Agent,
    *,
    features: str = "keep",
    options: str = "keep",
    models: str = "keep",
    values: str = "keep",
    seed: int = 0,
) -> Agent:
    """A new agent, in which each kind of knowledge is kept, frozen or reset. `agent` stays as it is.

    `options` includes their models. `models` is what the actions do to the features. `values` is all that was learned
    from rewards: v, q, the policy, the models of the reward, the predictions and the optimism.
    """
    fates = {"features": features, "options": options, "models": models, "values": values}
    for kind, fate in fates.items():
        if fate not in FATES:
            raise ValueError(f"transfer.{kind} must be {' or '.join(FATES)}, not {fate!r}")
        if fate != "reset" and features == "reset":
            raise ValueError(f"the {kind} are weights on the features, so transfer.features=reset needs {kind}=reset")
        if fate == "freeze" != features:
            raise ValueError(f"a new feature changes the {kind}, so transfer.{kind}=freeze needs features=freeze")
    new = type(agent)(agent.observation_space, agent.action_space, agent.config, seed)
    if features == "reset":
        return new
    forgotten = tuple(start for kind, starts in _KINDS.items() if fates[kind] == "reset" for start in starts)
    forgotten += _CACHED if forgotten else ()
    fresh, named = new.state_dict(), schema.KNOWLEDGE | schema.RESUME
    blank = {path: fresh[path] for name, path in named.items() if name.startswith(forgotten) and name != "options/made"}
    new.load_state_dict(agent.state_dict() | blank)
    for kind, fate in fates.items():
        setattr(new.frozen, kind, fate == "freeze")
    if values == "reset":
        new.replay.disregard_the_past()
    new.reseed(seed)
    return new
