import subprocess
import sys

import pytest

from tenure.agent import Agent, analysis
from tenure.envs import make


def test_features_have_words_parents_and_statistics(maze_agent):
    table = analysis.features(maze_agent)
    assert table.index.is_unique and table["utility"].is_monotonic_decreasing
    assert {"observation", "built-in", "conjunction", "delay", "trace", "latch"} <= set(table["kind"])
    assert table["tenured"].sum() == maze_agent.statistics()["features/tenured"]
    for id, row in table.iterrows():
        assert all(parent < id and parent in table.index for parent in row["parents"])
        assert bool(row["parents"]) == (row["kind"] not in ("observation", "built-in"))
    activity = table.set_index("definition")["activity"]
    assert activity["bias"] == pytest.approx(1)
    assert activity["cue left=on"] + activity["cue left=off"] == pytest.approx(1)
    assert activity["cue left=on"] + activity["cue right=on"] == pytest.approx(activity["first step"])


def test_an_id_keeps_its_meaning_while_a_slot_is_reused(train):
    young, old = (
        analysis.features(train(make("TMaze-v0", length=4), steps, state={"capacity": 24})) for steps in (1500, 6000)
    )
    both = young.index.intersection(old.index)
    assert (young["definition"][both] == old["definition"][both]).all()
    assert set(old["slot"].drop(both)) & set(young["slot"].drop(both))


def test_a_real_entry_is_named_in_its_own_units(train):
    agent = train(make("MountainCar-v0"), 500)
    on = analysis.replay(agent, [[-0.5, 0.0]]).features.loc[0]
    words = analysis.features(agent)["definition"].reindex(on.index[on])
    bins = words.str.extract(r"^obs\[0\] in (\S+)\.\.(\S+)$").dropna().astype(float)
    assert len(bins) > 3 and (bins[0] <= -0.5).all() and (bins[1] >= -0.5).all()


def test_options_name_their_features(room_agent):
    table, features = analysis.options(room_agent), analysis.features(room_agent)
    assert len(table) == room_agent.statistics()["options/live"] > 0
    assert list(table["definition"]) == list(features["definition"][table["feature"]])
    assert features["tenured"][table["feature"]].all()
    assert table["usefulness"].is_monotonic_decreasing and (table["kappa"] > 0).all()
    assert table["length"][table["trusted"]].between(1, 7).all()  # no cell of the room is over six steps away


def test_predictions_stand_beside_their_returns(maze_agent):
    table = analysis.predictions(maze_agent)
    assert set(table["name"]) == {"pay"} and table["realised"].max() == 4
    assert (table["predicted"] - table["realised"]).pow(2).mean() < 0.5 * table["realised"].var()


def test_an_untrained_agent_has_empty_tables(maze):
    agent = Agent(maze.observation_space, maze.action_space)
    assert analysis.features(agent).empty and analysis.options(agent).empty and analysis.predictions(agent).empty
    assert analysis.replay(agent, [maze.reset()[0]]).probabilities.to_numpy().tolist() == [[0.25] * 4]


def test_analysis_needs_no_environment_and_no_hydra(maze_agent, tmp_path):
    maze_agent.save(tmp_path / "agent.pt")
    code = """
import sys
sys.modules.update(dict.fromkeys(["hydra", "omegaconf", "tensorboard", "minigrid", "tenure.envs"]))
from tenure.agent import analysis, load
print(len(analysis.features(load("agent.pt"))))
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == str(len(analysis.features(maze_agent))), done.stderr
