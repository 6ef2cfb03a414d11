import re
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from minigrid import wrappers
from minigrid.envs import EmptyEnv

from tenure.agent import Agent, AgentConfig
from tenure.envs import make, minigrid_codes
from tenure.envs.missions import VOCABULARY

SMALL = AgentConfig.from_dict({"state": {"capacity": 8, "places": 8}, "options": {"count": 0}})


@pytest.fixture
def made(monkeypatch):
    """Makes the environment that a function builds, as a user's id would."""

    def by_id(build):
        monkeypatch.setitem(gym.registry, "Own-v0", gym.envs.registration.EnvSpec("Own-v0", build))
        return make("Own-v0")

    return by_id


def agent_for(env):
    return Agent(env.observation_space, env.action_space, SMALL)


def words(observation):
    return [VOCABULARY[code] for code in observation["mission"] if code]


@pytest.mark.parametrize(
    "name", ["DoorKey-5x5", "Unlock", "Dynamic-Obstacles-6x6", "KeyCorridorS3R1", "MemoryS7", "Fetch-5x5-N2"]
)
def test_remembered_views_equal_minigrids_own(name, monkeypatch):
    monkeypatch.setattr(minigrid_codes, "_REMEMBERED_VIEWS", 50)
    ours, theirs = make(f"MiniGrid-{name}-v0"), gym.make(f"MiniGrid-{name}-v0")
    ours.reset(seed=0), theirs.reset(seed=0)
    for action in np.random.default_rng(0).integers(ours.action_space.n, size=1500):
        (seen, *outcome), (expected, *expected_outcome) = ours.step(action), theirs.step(action)
        assert np.array_equal(seen["image"], expected["image"])
        assert (seen["direction"], outcome) == (expected["direction"], expected_outcome)
        seen["image"][:] = 0  # a caller's edit must not reach the memory
        if outcome[1] or outcome[2]:
            ours.reset(), theirs.reset()
    assert len(ours.unwrapped.gen_obs.images) <= 50


def test_every_task_has_the_same_spaces_and_its_whole_mission_in_words():
    ids = [id for id in gym.registry if id.startswith("MiniGrid-") and "WFC" not in id]
    space = make(ids[0]).observation_space
    for id in ids:
        env = make(id)
        observation, _ = env.reset(seed=0)
        assert env.observation_space == space
        assert words(observation) == re.findall(r"\w+", env.unwrapped.mission)


def test_a_foreign_mission_has_unknown_words_and_a_warning_if_it_is_cut():
    env = make("MiniGrid-Empty-5x5-v0")
    env.reset(seed=0)
    env.unwrapped.mission = "Open the fridge"
    with pytest.warns(UserWarning, match="only MiniGrid's own"):
        assert words(env.step(0)[0]) == ["open", "the", "(unknown)"]
    env.unwrapped.mission = "go " * 30
    with pytest.warns(UserWarning, match="first 17 words"):
        env.step(0)


def test_names_describe_the_view_from_the_agent():
    env = make("MiniGrid-Empty-5x5-v0")  # the agent is in the north-west corner, facing east
    image, space = env.reset(seed=0)[0]["image"], env.observation_space["image"]
    seen = {name: labels[code] for name, labels, code in zip(space.names, space.labels, image.flat, strict=True)}
    assert seen["left 1 object"] == "wall"
    assert seen["carried object"] == seen["ahead 1 object"] == "empty"
    assert (seen["ahead 2 right 2 object"], seen["ahead 2 right 2 colour"]) == ("goal", "green")


WRAPPERS = {
    "full": wrappers.FullyObsWrapper,
    "view": lambda env: wrappers.ViewSizeWrapper(env, 9),
    "image": wrappers.ImgObsWrapper,
    "full image": lambda env: wrappers.ImgObsWrapper(wrappers.FullyObsWrapper(env)),
    "flat": wrappers.FlatObsWrapper,
    "flat and full": lambda env: wrappers.FlatObsWrapper(wrappers.FullyObsWrapper(env)),
    "words": wrappers.DictObservationSpaceWrapper,
    "one-hot": wrappers.OneHotPartialObsWrapper,
    "symbolic": wrappers.SymbolicObsWrapper,
    "flattened": lambda env: FlattenObservation(wrappers.ImgObsWrapper(env)),
    "stacked": lambda env: FrameStackObservation(wrappers.ImgObsWrapper(env), 2),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_under_a_wrapper_the_agent_tells_apart_what_the_environment_does(made, wrap):
    def build():
        return wrap(gym.make("MiniGrid-Fetch-5x5-N2-v0"))

    def life(env):
        return [seen for seed in range(3) for seen in (env.reset(seed=seed)[0], *(env.step(0)[0] for _ in range(4)))]

    env = made(build)
    ours, theirs = life(env), life(build())
    assert all(map(env.observation_space.contains, ours))
    agent = agent_for(env)
    features = agent.encode(ours)
    assert features.shape[1] < 6000  # as intensities, the cells alone would have over 26,000
    same = [[data_equivalence(a, b, exact=True) for a in theirs] for b in theirs]
    assert (features[:, None] == features).all(2).tolist() == same


def test_a_picture_stays_a_picture(made):
    agent = agent_for(made(lambda: wrappers.RGBImgPartialObsWrapper(gym.make("MiniGrid-Empty-5x5-v0"))))
    assert len(agent.vocabularies) == 1


class Clock(EmptyEnv):
    def __init__(self, alone=False):
        super().__init__(size=5)
        self.alone, clock = alone, gym.spaces.Discrete(3)
        self.observation_space = clock if alone else gym.spaces.Dict({**self.observation_space, "clock": clock})

    def gen_obs(self):
        return self.step_count % 3 if self.alone else super().gen_obs() | {"clock": self.step_count % 3}


def test_a_subclass_may_add_an_entry_or_replace_the_observation(made):
    added, alone = made(Clock), made(lambda: Clock(alone=True))
    added.reset(seed=0), alone.reset(seed=0)
    assert added.step(0)[0]["clock"] == alone.step(0)[0] == 1
    assert added.observation_space["clock"] == alone.observation_space
    with pytest.warns(UserWarning, match="built without clock"):
        agent_for(make("MiniGrid-Empty-5x5-v0")).check_spaces(added.observation_space, added.action_space)


def told(env, missions):
    env.reset(seed=0)
    observations = []
    for env.unwrapped.mission in missions:
        env.unwrapped.step_count = 0
        observations.append(env.step(6)[0])
    return observations


def test_no_two_missions_of_a_subclass_are_read_as_one(made):
    missions = [f"go to room {k}" for k in range(200)] + ["go " * 20 + way for way in ("left", "right")]
    missions += ["go north", "go south", "go →", "go ←", "go to a", "go to A", "北へ", "南へ"]
    env = made(Clock)
    assert len({observation["mission"].tobytes() for observation in told(env, missions)}) == len(missions)


def test_a_long_mission_of_babyai_is_told_apart_by_its_end():
    env = make("BabyAI-GoToSeqS5R2-v0")
    first, second = told(env, ["go to a box and " * 4 + f"go to a {thing}" for thing in ("key", "ball")])
    assert not np.array_equal(first["mission"], second["mission"])


def test_an_agent_reads_a_mission_in_its_own_vocabulary_on_any_task(made):
    stock, own = make("MiniGrid-Empty-5x5-v0"), made(lambda: type("Own", (EmptyEnv,), {})(size=5))
    plain, wordy = agent_for(stock), agent_for(own)
    with pytest.warns(UserWarning, match="only MiniGrid's own"):
        assert plain.encode(told(own, ["go north " * 9])).equal(plain.encode(told(stock, ["go north " * 9])))
    assert wordy.encode(told(own, ["go left"])).equal(wordy.encode(told(stock, ["go left"])))
    with warnings.catch_warnings(action="error"):
        plain.check_spaces(own.observation_space, own.action_space)
        wordy.check_spaces(stock.observation_space, stock.action_space)


def test_an_agent_that_took_the_cells_for_intensities_still_runs(made):
    def build():
        return wrappers.ImgObsWrapper(wrappers.ViewSizeWrapper(gym.make("MiniGrid-Empty-5x5-v0"), 3))

    agent, env = agent_for(build()), made(build)
    agent.check_spaces(env.observation_space, env.action_space)
    assert agent.encode([env.reset(seed=0)[0]]).equal(agent.encode([build().reset(seed=0)[0]]))
