"""What an agent and a run folder say through the public interface, as plain data."""

import numpy as np
import pandas as pd

from tenure.agent import analysis


def knowledge(agent, history):
    """Tables by name, as index, columns and data. `history` holds the arguments of `analysis.replay`."""
    features, walk = analysis.features(agent), analysis.replay(agent, **history)
    tables = {
        "features": features[["definition", "kind", "read", "tenured"]].assign(parents=features["parents"].map(list)),
        "options": analysis.options(agent)[["feature", "definition"]],
        "on": walk.features.apply(lambda on: sorted(on.index[on]), axis=1).to_frame("ids"),
        "values": walk.values.to_frame("value"),
        "predictions": walk.predictions,
        "option_policies": walk.options[["action", "stopping"]],
        "option_models": walk.options[["reward", "duration", "value"]],
        "projections": walk.projections,
    }
    return {name: table.sort_index().sort_index(axis=1).to_dict("split") for name, table in tables.items()}


def skill(run, after, steps):
    """The mean return in these steps of a run, or the reward rate if no episode ever ends."""
    episodes = pd.read_csv(run / "episodes.csv")
    table, column = (episodes, "return") if len(episodes) else (pd.read_csv(run / "metrics.csv"), "reward_rate")
    return float(table.loc[table["step"].between(after + 1, after + steps), column].mean())


def plain(value):
    """For `json.dumps`."""
    return np.asarray(value).tolist()
