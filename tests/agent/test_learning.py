"""The whole agent learns small tasks, and fails at each without the part that the task calls for."""

from itertools import islice
from statistics import median

from tenure.agent import Agent, AgentConfig
from tenure.envs import make
from tenure.scripts.benchmarks.jobs import with_predictions
from tenure.scripts.benchmarks.metrics import ACCURACY, LAST_FIFTH, PREDICTION_ERROR, RETURN, SCORE, SIGNAL_DISCOUNT
from tenure.scripts.run.loop import Position, interact

AVERAGE = {"objective": "average"}
NO_GENERATION = {"state": {"generate": False}}


def measure(metric, env, steps, settings=None, learn=True, seed=0):
    agent = Agent(env.observation_space, env.action_space, AgentConfig.from_dict(settings or {}), seed).train(learn)
    stream = islice(interact(agent, env, Position(seed)), steps)
    return metric.measure(with_predictions(stream, agent), steps)[0]


def test_door_key_is_solved():
    env = make("MiniGrid-DoorKey-5x5-v0")
    assert measure(RETURN, env, 5000) > 0.85
    assert measure(RETURN, env, 3000, learn=False) < 0.6


def test_generated_memories_solve_a_noisy_t_maze():
    env = make("TMaze-v0", length=20)
    assert measure(ACCURACY, env, 20_000) > 0.85
    assert measure(ACCURACY, env, 20_000, NO_GENERATION) < 0.7


def test_a_question_grows_memories_without_any_reward():
    env = make("TraceConditioning-v0", distractors=2)
    asking = AVERAGE | {"predictions": {"signal": {"cumulant": "signal", "discount": SIGNAL_DISCOUNT}}}
    assert measure(PREDICTION_ERROR, env, 20_000, asking) < 0.5
    assert measure(PREDICTION_ERROR, env, 20_000, asking | NO_GENERATION) > 0.8


def test_gated_units_learn_to_hold_a_cue():
    """Their accuracy comes and goes as the units move, so this takes the best of five spells."""
    env = make("TMaze-v0", length=10, noise=0)
    spells = ACCURACY._replace(measure=lambda s, _: max(ACCURACY.measure(islice(s, 5000), 0) for _ in range(5)))
    trained, frozen = (
        measure(spells, env, 25_000, {"state": {"generate": False, "gradient": {"units": 16, "rule": rule}}})
        for rule in ("gradient", "frozen")
    )
    assert trained > 0.85 and frozen < 0.7


def test_planning_follows_a_moving_goal():
    env = make("MovingGoal-v0")
    assert measure(SCORE, env, 14_000, AVERAGE) > 0.6
    assert measure(SCORE, env, 14_000, AVERAGE | {"planning": {"backups": 0}}) < 0.5


def test_options_that_are_never_followed_return_to_recurring_goals():
    env = make("MovingGoal-v0", layout="sixteen_rooms", sites=3, period=1000)
    with_options = measure(SCORE, env, 40_000, AVERAGE | {"options": {"follow": False}})
    assert with_options > 0.15 + measure(SCORE, env, 40_000, AVERAGE | {"options": {"back_up": False}})


def test_planned_optimism_finds_the_treasure_of_the_deep_sea():
    env = make("bsuite/deep_sea/2")
    assert measure(RETURN, env, 10_000) > 0.8
    assert measure(RETURN, env, 10_000, {"planning": {"backups": 0}}) < 0.1


def test_relations_dodge_the_enemies_of_asterix():
    env = make("MinAtar/Asterix-v1")
    assert median(measure(LAST_FIFTH, env, 30_000, seed=seed) for seed in range(3)) > 3
    assert measure(LAST_FIFTH, env, 8000, {"state": {"relations": 0}}) < 1.5


def test_filters_balance_a_pole_from_positions_alone():
    env = make("popgym-PositionOnlyCartPoleEasy-v0")
    assert measure(LAST_FIFTH, env, 25_000) > 0.7
    assert measure(LAST_FIFTH, env, 25_000, {"state": {"filters": 0}}) < 0.4


def test_a_delay_of_32_steps_is_found():
    env = make("popgym-RepeatPreviousMedium-v0")
    assert measure(LAST_FIFTH, env, 25_000) > 0.5
    assert measure(LAST_FIFTH, env, 10_000, NO_GENERATION) < -0.3


def test_a_shape_is_recognised_wherever_it_lies():
    env = make("SpotTheShape-v0")
    assert measure(LAST_FIFTH, env, 1500) > 0.85
    assert measure(LAST_FIFTH, env, 500, learn=False) < 0.5


def test_each_of_eight_dimensions_finds_its_target():
    env = make("BoxBandit-v0")
    assert measure(LAST_FIFTH, env, 8000) > 0.8
    assert measure(LAST_FIFTH, env, 2000, learn=False) < 0.2


def test_battleship_is_played_better_than_at_random():
    env = make("popgym-BattleshipEasy-v0")
    assert measure(LAST_FIFTH, env, 15_000) > -0.3
    assert measure(LAST_FIFTH, env, 5000, {"learning": {"policy_step": 0}}) < -0.4
