"""What a checkpoint stores: each tensor's name there, beside its place in the agent.

A name is for life, so that moving code changes the right-hand side only. Knowledge is what the agent has learned;
the rest is needed only to go on from exactly where it stood.
"""

from collections.abc import Mapping

from torch import Tensor

Sections = dict[str, dict[str, Tensor]]


def _group(name: str, path: str, members: str) -> dict[str, str]:
    """Each of `members` is a word, or `name=attribute` where the two differ."""
    pairs = (member.partition("=") for member in members.split())
    return {f"{name}/{stored}": f"{path}.{attribute or stored}" for stored, _, attribute in pairs}


def _trace(name: str, path: str) -> dict[str, str]:
    return _group(name, path, "z listed member size")


def _step_sizes(name: str, path: str) -> dict[str, str]:
    return _group(name, path, "gain drift square")


def _off_policy(name: str, path: str) -> dict[str, str]:
    return {
        **_trace(f"{name}/trace", f"{path}.trace"),
        **_group(name, path, "follow_on"),
        **_group(f"{name}/corrector", f"{path}.corrector", "weights steps clock decayed"),
        **_trace(f"{name}/corrector/trace", f"{path}.corrector.trace"),
    }


KNOWLEDGE = {
    "steps": "steps",
    "observations": "history.now",
    **_group("encoder", "encoder.moments", "mean variance changes last strayed"),
    **_group("filters", "filters", "entry decay differs used"),
    **_group("relations", "relations", "keys slots anchors used tilings=tiles.crossed"),
    **_group("frozen", "frozen", "features options models values"),
    **_group("replay", "replay", "weights=gvf.weights"),
    **_group("units", "state", "literals resets holds mean_reward gated_weights=gated.weights"),
    **_group("features", "pool", "ids born read_from last_on count company dependants made replaced"),
    **_group("features", "utility", "utility=performance learning_utility=learning"),
    **_group("features", "curator", "admitted_at admitted dismissed"),
    **_group("tenure", "tenure", "place holder used granted revoked for_life"),
    **_group("scale", "scale", "reward value span low high least_reward most_reward"),
    **_group("value", "value", "weights=gvf.weights rate level step_cost origin has_origin"),
    **_step_sizes("value/step_sizes", "value.step_sizes"),
    **_group("policy", "actor", "weights"),
    **_group("policy", "habits", "habits=weight"),
    **_group("predictions", "questions", "weights=gvf.weights squared_error"),
    **_step_sizes("predictions/step_sizes", "questions.step_sizes"),
    **_group("action_models", "models", "reward=reward.weights change=change.weights rest=rest.weights visits endings"),
    **_step_sizes("action_models/reward_step_sizes", "models.reward_steps"),
    **_step_sizes("action_models/change_step_sizes", "models.change_steps"),
    **_group("options", "options", "ids born usefulness wins made"),
    **_group("options", "subproblems", "goal critic=critic.weights surplus=surplus.weights"),
    **_group("options", "subproblems", "stopping=stopper.weights policy=actor.weights shortfall"),
    **_group("option_models", "option_models", "weights=gvf.weights doubt"),
    **_group("sources", "sources", "action mean spread tries belief tried_at income total gone last paid_at"),
    **_group("optimism", "optimism", "weights=gvf.weights news=news.weights unit has_unit"),
    **_group("descent", "descent", "readout"),
}

RESUME = {
    "action": "action",
    "recorded": "recorded",
    "failed": "failed",
    **_group("random", "random", "first second"),
    **_group("units", "state", "signals timers"),
    **_group("gated", "state.gated", "hidden before gate candidate"),
    **_group("history", "history", "features starts sizes allowed actions rewards terminal oldest"),
    **_group("filters", "filters", "traces outputs"),
    **_group("filter_trials", "filter_trials", "baseline inputs before sums age"),
    **_group("filter_trials", "filter_trials.candidates", "entry decay differs used traces outputs"),
    **_group("relations", "surveyor", "lone present candidates=anchors"),
    **_group("chronicle", "chronicle", "rows count time"),
    **_group("scale", "scale", "recent_return"),
    **_group("value", "value", "squared_error"),
    **_trace("value/trace", "value.gvf.trace"),
    **_trace("policy/trace", "actor.trace"),
    **_group("predictions", "questions", "answers record steps"),
    **_trace("predictions/trace", "questions.gvf.trace"),
    **_group("action_models", "models", "worth stamp squared_error reward_error change_error"),
    **_group("options", "options", "learner"),
    **_off_policy("critics", "subproblems.critic"),
    **_trace("option_policies/trace", "subproblems.actor.trace"),
    **_off_policy("option_models", "option_models.gvf"),
    **_group("sightings", "sightings", "keys bouts tries outcomes fickle usual bout began here left"),
    **_group("sightings", "sightings", "new novelty width entries last_sure"),
    **_group("search", "search", "times views constancy flow queues=urgency cursor focus"),
    **_group("optimism", "optimism", "worth stamp squared_error"),
    **_trace("optimism/trace", "optimism.gvf.trace"),
    **_group("planning", "planner", "done change"),
    **_group("replay", "replay", "since"),
    **_group("planning", "offers", "best won_by_options=wins option_evaluations=evaluations"),
    **_group("option_planning", "option_planner", "evaluations work model_work"),
    **_group("behaviour", "habits", "taken"),
    **_group("behaviour", "behaviour", "policy chance chose option steps_followed"),
    **_group("features", "pool", "on_before"),
    **_group("descent", "descent", "trace cross_trace squared_error"),
    **_group("features", "utility", "owed"),
    **_group("evidence/surprise", "tester.surprise", "moments energy earlier_energy"),
    **_group("evidence/reward", "tester.reward", "moments energy earlier_energy"),
    **_group("evidence", "tester", "benefit"),
    **_group("options", "option_curator", "merit"),
}

# These follow from the spaces and the settings, or are empty between steps. A path stands for all below it.
DERIVED = (
    *_group("", "encoder", "first categories start sparse tilings entry fine").values(),
    *_group("", "questions", "sources discount action response threshold").values(),
    *_group("", "models", "reward.trace change.trace rest.trace like").values(),
    *_group("", "subproblems", "surplus.trace stopper.trace").values(),
    *_group("", "relations", "things grid tiles.first tiles.strip").values(),
    "choices",
    "filter_trials.reals",
    "replay.gvf.trace",
    "optimism.news.trace",
    "sightings.salt",
    "option_models.like",
    "pool.source",
    "changes",
)
SECTIONS = ("knowledge", "resume", "extensions")
_PICTURES = "vocabularies."  # each is stored as pictures/<its index>/<its tensor>
_NAMED = {"knowledge": KNOWLEDGE, "resume": RESUME}


def _is_derived(path: str) -> bool:
    return any(f"{path}.".startswith(f"{derived}.") for derived in DERIVED)


def to_sections(state_dict: Mapping[str, Tensor]) -> Sections:
    """What the schema does not name is a user's rule or head. It goes by its own path, under `extensions`."""
    rest = {path: tensor for path, tensor in state_dict.items() if not _is_derived(path)}
    named = {key: {name: rest.pop(path) for name, path in names.items()} for key, names in _NAMED.items()}
    for path in [path for path in rest if path.startswith(_PICTURES)]:
        named["knowledge"][path.replace(_PICTURES, "pictures.").replace(".", "/")] = rest.pop(path)
    return named | {"extensions": rest}


def to_state_dict(saved: Mapping[str, Mapping[str, Tensor]], fresh: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse. What is derived comes from a `fresh` agent, as does what an older format never had."""
    missing = KNOWLEDGE.keys() - saved["knowledge"].keys() - set(saved.get("never_had", ()))
    if missing:
        raise ValueError(f"the checkpoint has no {min(missing)}")
    state_dict = {path: tensor for path, tensor in fresh.items() if _is_derived(path)}
    for key, names in _NAMED.items():
        state_dict |= {path: saved[key].get(name, fresh[path]) for name, path in names.items()}
    for path in (path for path in fresh if path.startswith(_PICTURES)):
        name = path.replace(_PICTURES, "pictures.").replace(".", "/")
        if name not in saved["knowledge"] and name not in saved.get("never_had", ()):
            raise ValueError(f"the checkpoint has no {name}")
        state_dict[path] = saved["knowledge"].get(name, fresh[path])
    return state_dict | dict(saved["extensions"])
