"""How commit 3da591d wrote this folder: `PYTHONPATH=..:$PYTHONPATH python write.py`, from here. Never run it again."""

import gzip
import importlib
import json
import multiprocessing
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from readings import knowledge, plain, skill

from tenure.agent import load
from tenure.envs import make

SMALL = "agent.state.capacity=48 agent.state.places=48 agent.options.count=3 log_every=200 progress=false"
MAZE = "env=t_maze env.kwargs.length=3 env.kwargs.noise=2"
ROOM = "env=moving_goal env.kwargs.layout=['...#...','.......','...#...','#.###.#','.......'] env.kwargs.period=100000"
SOON = "agent.predictions.soon.discount=0.8 agent.predictions.soon.cumulant"
RUNS = {  # the steps taken, the further steps that show its skill, and the settings
    "door_key": (4000, 400, "env=door_key agent.state.capacity=64 agent.state.places=80"),
    "moving_goal": (6000, 200, f"{ROOM} {SOON}=reward"),
    "cart_pole": (12000, 1000, f"env=cart_pole {SOON}='obs[2]'"),
    "t_maze": (8000, 400, f"{MAZE} {SOON}=junction agent.predictions.soon.action=1 snapshot_every=5000"),
    "gradient": (8000, 400, f"{MAZE} agent=gradient agent.state.gradient.units=4 agent.state.gradient.rule=crossprop"),
    "tdrc": (
        6000,
        200,
        f"{ROOM} env.kwargs.coordinates=true agent.options.off_policy=tdrc agent.options.stopping=mixed",
    ),
    "rules": (
        6000,
        400,
        f"{MAZE} agent.state.utility.rule=own_rules.SlowWeight agent.state.utility.arguments.rate=0.05 "
        "agent.state.generator.rule=own_rules.RareLatches",
    ),
    "logistic": (8000, 100, f"{MAZE} agent=logistic"),
    "paper": (4000, 40, f"{MAZE} agent=paper"),
}
WATCH = f"csv=stream.csv action=press reward=pay episode=day ignore=[time] {SOON}=food"
ENVIRONMENTS = """Baird Collision MovingGoal StompRooms SwitchingBandit TMaze TraceConditioning TwoLoops
MiniGrid-DoorKey-5x5"""
HISTORY = 12


def command(name, line):
    sys.argv = [name, *line.split()]
    process = multiprocessing.get_context("fork").Process(target=importlib.import_module(f"tenure.scripts.{name}").main)
    process.start(), process.join()
    assert process.exitcode == 0


def play(agent, env):
    history = {"observations": [env.reset(seed=1)[0]], "rewards": [], "actions": []}
    action = agent.eval().start(history["observations"][0])
    while action is not None and len(history["actions"]) < HISTORY:
        observation, reward, terminated, truncated, _ = env.step(action)
        for key, value in zip(history, (observation, reward, action), strict=True):
            history[key].append(value)
        action = agent.step(reward, observation, terminated, truncated)
    return history


def record(name, history, **more):
    agent = load(name)
    said = {"steps": agent.steps, "history": history, "knowledge": knowledge(agent, history)} | more
    rounded = json.loads(json.dumps(said, default=plain))
    rounded["knowledge"] = json.loads(json.dumps(said["knowledge"]), parse_float=lambda text: round(float(text), 6))
    Path(f"{name}.json").write_text(json.dumps(rounded, separators=(",", ":")) + "\n")
    Path(name, ".lock").unlink(missing_ok=True)
    for board in Path(name).glob("events.out.tfevents.*"):
        if name == "t_maze":  # one is enough, and it loses the host's name
            board.rename(board.with_name(".".join(board.name.split(".")[:4])))
        else:
            board.unlink()


def train(name):
    steps, more, settings = RUNS[name]
    command("train", f"{SMALL} {settings} steps={steps} out={name}")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(name, f"{folder}/run"))
        command("train", f"out={copy} resume=true steps={steps + more} progress=false")
        skills = {"steps": more, "novice": skill(copy, 0, more), "resumed": skill(copy, steps, more)}
    env = yaml.safe_load(Path(name, "config.yaml").read_text())["env"]
    record(name, play(load(name), make(env["id"], **env["kwargs"])), skill=skills)


def watch():
    env = make("TraceConditioning-v0", interval=6, distractors=1)
    env.reset(seed=0)
    rows = pd.DataFrame([env.step(0)[0] for _ in range(4000)], columns=["bell", "food", "noise"])
    rows = rows.assign(heat=rows.index % 7 / 4, press=rows.index % 3 // 2, pay=rows["food"], day=rows.index // 2000)
    rows.to_csv("stream.csv", index_label="time")
    command("watch", f"{SMALL} {WATCH} out=watch")
    trial = rows[: HISTORY + 1]
    observations = [{"categories": [r.bell, r.food, r.noise], "reals": [r.heat]} for r in trial.itertuples()]
    record("watch", {"observations": observations, "rewards": [*trial["pay"]], "actions": [*trial["press"]]})


def environments():
    """Each built-in environment in mid-run, with the steps that came next."""
    saved = {}
    for name in ENVIRONMENTS.split():
        env = make(f"{name}-v0")
        env.reset(seed=0), env.action_space.seed(0), env.step(0)
        frozen, steps = pickle.dumps(env), []
        while len(steps) < HISTORY and not (steps and any(steps[-1][3:])):
            action = env.action_space.sample()
            steps.append((action, *env.step(action)[:4]))
        saved[name] = frozen, steps
    Path("environments.pickle.gz").write_bytes(gzip.compress(pickle.dumps(saved)))


if __name__ == "__main__":
    environments()
    watch()
    for name in RUNS:
        train(name)
