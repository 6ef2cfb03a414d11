"""How this folder was written: `OMP_NUM_THREADS=1 PYTHONPATH=.. python write.py`, from here. Never run it again."""

from format_1 import write as first

first.SMALL += " agent.planning.history=512 agent.state.relations=64"
first.HISTORY = 4
first.RUNS = {
    "relations": (3000, 400, "env=door_key agent.state.capacity=96 agent.state.places=96"),
    "filters": (5000, 1000, "env=position_only_cart_pole agent.state.filters=2"),
    "picture": (600, 100, "env.id=SpotTheShape-v0 env.kwargs.size=12"),
    "factored": (2000, 100, "env.id=BoxBandit-v0 env.kwargs.dims=4"),
    "goals": (4000, 200, f"{first.ROOM} agent.options.goals=['cell=(1,3)'] {first.SOON}=reward"),
    "plugins": (
        4000,
        200,
        f"{first.ROOM} agent.planning.search_control.rule=saved_parts.Surprising "
        "agent.planning.backup.rule=saved_parts.Mixed agent.state.features.rule=saved_parts.FarHalf",
    ),
}

if __name__ == "__main__":
    for name in first.RUNS:
        first.train(name)
