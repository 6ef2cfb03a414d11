"""Turns the predictions that a configuration declares into the indices that the agent works with."""

from difflib import get_close_matches

from tenure.agent.config import PredictionConfig
from tenure.agent.state.layout import Layout
from tenure.agent.state.names import base_names
from tenure.agent.values.predictions import ENTRY, FEATURE, REWARD, ZERO, Question


def resolve(predictions: dict[str, PredictionConfig], layout: Layout) -> list[Question]:
    entries, actions = layout.observed, len(layout.actions[0])
    signals = {name: (FEATURE, i) for i, name in enumerate(base_names(layout))} if predictions else {}
    signals |= {"reward": (REWARD, 0)} | {entry.name: (ENTRY, k) for k, entry in enumerate(entries)}

    def signal(name: str, key: str) -> tuple[int, int]:
        if name not in signals:
            likely = get_close_matches(name, signals) or ["reward", *(entry.name for entry in entries[:5])]
            raise ValueError(f"{key}: there is no signal {name!r}; did you mean {' or '.join(map(repr, likely))}?")
        return signals[name]

    questions = []
    for name, asked in predictions.items():
        key = f"agent.predictions.{name}"
        if max(asked.action, asked.response) >= 0 and len(layout.actions) > 1:
            raise ValueError(f"{key}: the actions are too many to list, so they have no index for action or response")
        if max(asked.action, asked.response) >= actions:
            raise ValueError(f"{key}: an action's index must be below {actions}")
        stop = signal(asked.stop, f"{key}.stop") if asked.stop else (ZERO, 0)
        cumulant = signal(asked.cumulant, f"{key}.cumulant")
        questions.append(Question(cumulant, stop, asked.discount, asked.action, asked.response, asked.threshold))
    return questions
