import copy

import numpy as np
import pytest
import torch

from tenure.agent import analysis

NORTH, EAST, SOUTH = 0, 1, 2
LEFT_CUE, RIGHT_CUE, CORRIDOR, JUNCTION = np.eye(4, dtype=np.int8)


def walk(agent, cue):
    return analysis.replay(agent, [cue, CORRIDOR, CORRIDOR, CORRIDOR, JUNCTION], [0] * 4, [EAST] * 4)


def test_the_choice_at_the_junction_follows_the_cue_only_with_generated_features(maze_agent, train, maze):
    left, right = walk(maze_agent, LEFT_CUE), walk(maze_agent, RIGHT_CUE)
    assert left.probabilities.loc[4, NORTH] > 0.9 and right.probabilities.loc[4, SOUTH] > 0.9
    assert (left.backed_up.loc[4].idxmax(), right.backed_up.loc[4].idxmax()) == (NORTH, SOUTH)
    assert left.probabilities.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)
    assert left.values[4] == pytest.approx(4, abs=0.6)

    forgetful = train(maze, 2000, state={"generate": False})
    assert walk(forgetful, LEFT_CUE).probabilities.loc[4].equals(walk(forgetful, RIGHT_CUE).probabilities.loc[4])


def test_a_replay_gives_the_features_and_predictions_of_online_steps(maze_agent, maze):
    agent = copy.deepcopy(maze_agent).eval()
    observations, rewards = [maze.reset(seed=1)[0]], []
    actions = [agent.start(observations[0])]
    online = [(agent.state.present().on[0], agent.predictions()["pay"])]
    while actions[-1] is not None:
        observation, reward, terminated, truncated, _ = maze.step(actions[-1])
        actions.append(agent.step(reward, observation, terminated, truncated))
        observations.append(observation), rewards.append(reward)
        online.append((agent.state.present().on[0], agent.predictions()["pay"]))
    replayed, slots = analysis.replay(agent, observations, rewards, actions), analysis.features(agent)["slot"]
    assert replayed.features[slots.index].to_numpy().tolist() == [on[slots.tolist()].tolist() for on, _ in online]
    assert replayed.predictions["pay"].tolist() == pytest.approx([answer for _, answer in online], abs=1e-4)


def projection_error(agent, room):
    """Of the surest option's duration, over that of a constant, with the goal where the agent last knew it."""
    options, lengths, goal = analysis.options(agent), [], room.unwrapped.goal
    option = options["doubt"].idxmin()
    for cell in range(15):
        room.reset(seed=0)
        room.unwrapped.cell, room.unwrapped.goal = cell, goal
        run = analysis.run_option(agent, option, room, [cell])
        lengths.append(run.outcome.loc["duration"])
        assert run.end == "stopped" and run.outcome.loc["duration", "actual"] == len(run.actions)
        assert run.features.loc[options["feature"][option], "actual"] == 1
    projections = analysis.replay(agent, [cell]).projections.loc[0, option]
    assert projections[run.features.index].tolist() == run.features["projected"].tolist()
    projected, actual = np.array(lengths).T
    return np.median(abs(projected - actual)) / np.median(abs(projected.mean() - actual))


def test_an_option_does_what_its_model_projects(train, room):
    """A run that meets the goal is sent anywhere, so one agent's figure is noisy."""
    errors = [projection_error(train(room, 5990, seed, objective="average"), room) for seed in range(3)]
    assert np.median(errors) < 0.6


def test_analysis_changes_neither_the_agent_nor_any_random_stream(room_agent, room):
    before, stream = copy.deepcopy(room_agent.state_dict()), torch.get_rng_state()
    analysis.features(room_agent), analysis.predictions(room_agent), analysis.replay(room_agent, [0, 1], [0], [1])
    analysis.run_option(room_agent, analysis.options(room_agent).index[0], room, [room.reset(seed=0)[0]])
    assert room_agent.training and torch.equal(stream, torch.get_rng_state())
    assert all(torch.equal(tensor, before[name]) for name, tensor in room_agent.state_dict().items())


def test_mistakes_are_named(room_agent, room, maze):
    for arguments, named in [
        (([],), "at least one"),
        (([0, 1, 2], [0]), "2 rewards"),
        (([0, 1], [0], [7]), "7 is not one of"),
        (([0, 99],), "observation 1"),
    ]:
        with pytest.raises(ValueError, match=named):
            analysis.replay(room_agent, *arguments)
    with pytest.raises(ValueError, match="no option 999"):
        analysis.run_option(room_agent, 999, room, [0])
    with pytest.raises(ValueError, match="space"):
        analysis.run_option(room_agent, 0, maze, [0])
