"""Brings checkpoints of earlier formats up to the present one."""

from typing import Any

import torch

from tenure.agent.schema import KNOWLEDGE, RESUME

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
_NEVER_IN_FORMAT_1 = [name for name in KNOWLEDGE if name.startswith(("sources/", "optimism/", "options/shortfall"))]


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
    }
    kept = {key: value for key, value in saved.items() if key != "state_dict"}
    return kept | sections | {"format": 2, "never_had": _NEVER_IN_FORMAT_1}
