"""What a training run logs of the agent: its statistics, and the events in its features' and options' lives."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tenure.agent.core import Core
from tenure.agent.state import chronicle
from tenure.agent.state.names import base_names, relation_name, unit_name


def summarise(core: Core, questions: Iterable[str]) -> dict[str, float]:
    """Counts are over the agent's whole life; errors are running root mean squares."""
    pool, tenure, curator, options = core.pool, core.tenure, core.curator, core.options
    live = core.subproblems.goal >= 0
    statistics = {
        "value/reward_rate": core.value.rate + core.value.origin,
        "value/lost_income": core.sources.lost(),
        "value/largest": core.scale.value,
        "errors/value": math.sqrt(core.value.squared_error),
        "errors/model": math.sqrt(core.models.squared_error),
        "features/made": pool.made,
        "features/replaced": pool.replaced,
        "features/admitted": curator.admitted,
        "features/dismissed": curator.dismissed,
        "features/tenured": tenure.granted - tenure.revoked,
        "features/demoted": tenure.revoked,
        "features/active": len(pool.recall(core.history.now)),
        "features/relations": core.relations.used,
        "features/filters": core.filters.used,
        "options/live": int(live.sum()),
        "options/made": options.made,
        "options/kappa": core.subproblems.kappa(),
        "options/doubt": float(core.option_models.doubt[live].mean().nan_to_num()),
        "options/usefulness": float(options.usefulness.sum()),
        "options/steps_followed": core.behaviour.steps_followed,
        "planning/backups": core.planner.done,
        "planning/evaluations": core.planner.done * core.models.count
        + core.offers.evaluations
        + core.option_planner.evaluations,
        "planning/share_won_by_options": core.offers.wins / max(1, core.planner.done),
    }
    for q, name in enumerate(questions):
        predicted, realised = core.questions.realised(q).T
        if not len(realised):
            continue
        statistics[f"predictions/{name}/predicted"] = float(predicted.mean())
        statistics[f"predictions/{name}/realised"] = float(realised.mean())
        statistics[f"predictions/{name}/error"] = float((predicted - realised).square().mean().sqrt())
    return statistics


class Event(NamedTuple):
    number: int  # from 1, over the agent's life
    step: int  # the steps that the agent had learned from
    event: str
    feature: int  # its id
    option: int | None
    definition: str  # at a birth, with generated parents by id; always, for a feature that is not generated


def count_events(core: Core) -> int:
    return core.chronicle.count


def life_events(core: Core, after: int) -> Iterator[Event]:
    """Those that follow number `after` and that the agent still remembers."""
    rows = core.chronicle.since(after).tolist()
    names = base_names(core.layout, core.filters) if rows else []

    def name(feature: int) -> str:
        return names[feature] if feature < len(names) else f"#{feature}"

    for number, row in enumerate(rows, count_events(core) - len(rows) + 1):
        feature, option = row[chronicle.FEATURE], row[chronicle.OPTION]
        if row[chronicle.HOLD] == chronicle.RELATION:
            words = relation_name(core.layout, core.relations, row[chronicle.RESET], names)
        elif row[chronicle.EVENT] == chronicle.BORN:
            words = unit_name(row[chronicle.FIRST_LITERAL :], row[chronicle.RESET], row[chronicle.HOLD], name)
        else:
            words = names[feature] if feature < len(names) else ""
        event = chronicle.EVENTS[row[chronicle.EVENT]]
        yield Event(number, row[chronicle.STEP], event, feature, option if option >= 0 else None, words)
