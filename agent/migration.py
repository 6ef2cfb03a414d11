"""Brings checkpoints of earlier formats up to the present one."""

import copy
from typing import Any

import torch
from torch import Tensor

from tenure.agent.schema import KNOWLEDGE, RESUME
from tenure.agent.state.cell import MEMORY_SHARE
from tenure.agent.state.history import room

# Format 1 went by the places that tensors had in the first release. For each name of format 2, or group of them:
_FORMAT_1 = {
    "steps": "steps",
    "action": "action",
    "recorded": "recorded",
    "observations": "pool.history.now",
    "random": "random",
    "encoder": "encoder",
    "units": "state",
    "units/gated_weights": "state.gated.weights",
    "gated": "state.gated",
    "history": "pool.history",
    "chronicle": "pool.chronicle",
    "chronicle/time": "pool.chronicle.step",
    "features": "pool",
    "features/admitted_at": "curator.admitted_at",
    "features/admitted": "curator.admitted",
    "features/dismissed": "curator.dismissed",
    "features/owed": "utility.owed",
    "tenure": "tenure",
    "scale": "value.scale",
    "value": "value",
    "value/weights": "value.gvf.weights",
    "value/trace": "value.gvf.trace",
    "policy": "actor",
    "predictions": "questions",
    "predictions/weights": "questions.gvf.weights",
    "predictions/trace": "questions.gvf.trace",
    "action_models": "models",
    "action_models/reward": "models.reward.weights",
    "action_models/change": "models.change.weights",
    "action_models/rest": "models.rest.weights",
    "action_models/reward_step_sizes": "models.reward_steps",
    "action_models/change_step_sizes": "models.change_steps",
    "options": "option_curator",
    "options/usefulness": "options.usefulness",
    "options/wins": "options.wins",
    "options/learner": "options.learner",
    "options/goal": "options.subproblems.goal",
    "options/critic": "options.subproblems.critic.weights",
    "options/surplus": "options.subproblems.surplus.weights",
    "options/stopping": "options.subproblems.stopper.weights",
    "options/policy": "options.subproblems.actor.weights",
    "critics": "options.subproblems.critic",
    "option_policies": "options.subproblems.actor",
    "option_models": "options.models.gvf",
    "option_models/doubt": "options.models.doubt",
    "search": "search",
    "planning": "planner",
    "planning/best": "options.best",
    "planning/won_by_options": "options.backups_won",
    "option_planning": "options",
    "behaviour": "behaviour",
    "behaviour/steps_followed": "pursuit.steps",
    "descent": "descent",
    "evidence": "curator.tester",
}
_LATER = (
    "sources/ optimism/ options/shortfall filters/ relations/ frozen/ replay/ tenure/for_life encoder/la encoder/st "
    "policy/habits"
)
_NEVER_IN_FORMAT_1 = [name for name in KNOWLEDGE if name.startswith(tuple(_LATER.split()))]
# Relations and filters would move the features' slots, and the history of format 1 has no rewards to replay.
_AS_IN_FORMAT_1 = {
    "state": {"relations": 0, "filters": 0},
    "planning": {"history": 2000, "replays": 0},
}


def _in_format_1(name: str) -> str | None:
    words = name.split("/")
    for length in range(len(words), 0, -1):
        if group := _FORMAT_1.get("/".join(words[:length])):
            return ".".join([group, *words[length:]])
    return None


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Only the working state of mechanisms that are gone is dropped."""
    old = saved["state_dict"]
    sections = {
        section: {name: old[path] for name in names if (path := _in_format_1(name)) in old}
        for section, names in (("knowledge", KNOWLEDGE), ("resume", RESUME))
    }
    sections["extensions"] = {path: tensor for path, tensor in old.items() if path.startswith("rules.")}
    sections["knowledge"] |= {
        "value/origin": torch.tensor(0.0, dtype=torch.float64),
        "value/has_origin": torch.tensor(1),
        "encoder/changes": old["encoder.seen"].expand(len(old["encoder.mean"])),
    }
    sections["resume"] |= _history(old, saved["config"]["state"]["capacity"]) | {"action": old["action"][None]}
    kept = copy.deepcopy({key: value for key, value in saved.items() if key != "state_dict"})
    for config in (kept["config"], *([kept["run"]["settings"]["agent"]] if "run" in kept else [])):
        for group, settings in _AS_IN_FORMAT_1.items():
            config[group] = config.get(group, {}) | settings
    return kept | sections | {"format": 2, "never_had": _NEVER_IN_FORMAT_1}


def _history(old: dict[str, Tensor], capacity: int) -> dict[str, Tensor]:
    """Format 1 had a full row for each state, with its conjunctions. Now the rest are packed end to end."""
    rows, sizes, now = old["pool.history.features"], old["pool.history.sizes"].clone(), int(old["pool.history.now"])
    first, conjunctions = len(old["pool.ids"]) - len(old["state.holds"]), capacity - capacity // MEMORY_SHARE
    features = torch.zeros(room(len(rows), rows.shape[1] - conjunctions), dtype=torch.int32)
    starts, end, oldest = torch.zeros_like(sizes), 0, max(1, now - len(rows) + 1)
    for row in (time % len(rows) for time in range(oldest, now + 1)):
        on = rows[row, : sizes[row]]
        on = on[(on < first) | (on >= first + conjunctions)]
        features[end : end + len(on)], starts[row], sizes[row] = on, end, len(on)
        end += len(on)
    packed = {"features": features, "starts": starts, "sizes": sizes, "oldest": torch.tensor(oldest)}
    return {f"history/{name}": t for name, t in (packed | {"actions": old["pool.history.actions"][:, None]}).items()}
