"""The published experiments, on fewer seeds and steps than in the docs. Each claim has a control that must fail."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tenure.scripts.benchmarks.published import (
    EXPERIMENTS,
    exact,
    identity,
    off_policy,
    option_models,
    stomp,
    tilings,
    tracking,
    two_loops,
)
from tenure.scripts.benchmarks.published.result import first
from tenure.scripts.benchmarks.published.stream import record, task

SEED = 100


def seeds(count):
    return range(SEED, SEED + count)


@pytest.fixture(scope="module")
def rooms():
    return task("StompRooms-v0")


@pytest.fixture(scope="module")
def hallway(rooms):
    return exact.reward_respecting(rooms, rooms.hallways[0])[0]


def look_aheads(rooms, rig, with_option, ordering=stomp.shuffled, count=1):
    costs, means = stomp.curve(rooms, [rig] * count, seeds(count), with_option, ordering)
    return np.array([first(costs, means >= level) for level in stomp.LEVELS])


def test_the_exact_options_take_the_long_way_round_or_the_penalties(rooms, hallway):
    safe, short = (exact.model(rooms, option) for option in (hallway, exact.shortest_path(rooms, rooms.hallways[0])))
    start, goal = rooms.start, rooms.hallways[0]
    assert (safe.reward[start], safe.arrival[start, goal]) == pytest.approx((0, 0.99**12))
    assert (short.reward[start], short.arrival[start, goal]) == pytest.approx((-sum(0.99 ** np.arange(4)), 0.99**6))


@pytest.mark.parametrize(("layout", "value"), [("two_rooms", 0.842943), ("four_rooms", 0.725118)])
def test_planning_with_exact_models_finds_the_start_value(layout, value):
    assert stomp.start_value(task("StompRooms-v0", layout=layout)) == pytest.approx(value, abs=3e-6)


@pytest.mark.parametrize(
    ("ordering", "with_option", "expected"),
    [
        (stomp.shuffled, False, (2748, 3452)),
        (stomp.shuffled, True, (880, 1375)),
        (stomp.independent, False, (4584, 6576)),
        (stomp.independent, True, (1380, 2700)),
    ],
)
def test_look_aheads_with_exact_models(rooms, hallway, ordering, with_option, expected):
    found = look_aheads(rooms, stomp.exact_rig(rooms, hallway), with_option, ordering, count=4)
    assert found == pytest.approx(expected, rel=0.2)


def test_a_shortest_path_option_saves_nothing(rooms):
    rig = stomp.exact_rig(rooms, exact.shortest_path(rooms, rooms.hallways[0]))
    assert all(look_aheads(rooms, rig, False) < 1.1 * look_aheads(rooms, rig, True))


def test_a_learned_option_saves_look_aheads_and_an_unlearned_one_does_not(rooms):
    (rig,) = stomp.learned_rigs(rooms, seeds(1))
    actions = look_aheads(rooms, rig, False)
    assert actions == pytest.approx((2850, 3500), rel=0.2)
    assert all(actions >= 1.3 * look_aheads(rooms, rig, True))
    assert stomp.curve(rooms, [rig], seeds(1), True)[1].max() == pytest.approx(0.843, abs=0.02)  # no false promise

    unlearned = stomp.exact_rig(rooms)
    unlearned.aim(rooms.hallways[0])
    assert all(actions < 1.1 * look_aheads(rooms, unlearned, True))


@pytest.mark.parametrize("layout", ["two_rooms", "four_rooms"])
def test_planning_halves_the_real_steps_that_an_option_model_needs(layout):
    env, times = task("StompRooms-v0", layout=layout), np.arange(2000, 80_001, 2000)
    planned, learned = (
        first(times, option_models.model_errors(env, SEED, work, times) <= 0.25)
        for work in (option_models.PLANNED, option_models.LEARNED)
    )
    assert 2 * planned <= learned < np.inf


def test_an_option_model_needs_its_correction():
    env = task("StompRooms-v0", layout="four_rooms")
    stream = record(env, option_models.CORRECTION_TIMES[-1], SEED)
    for method in ("rho", "vtrace", "tree_backup", "tdrc"):
        assert option_models.corrected_errors(env, stream, method)[-1] < 0.25
    slipped = stream._replace(actions=np.roll(stream.actions, 1))  # so ρ is that of the wrong action
    assert option_models.corrected_errors(env, slipped, "tree_backup")[-1] > 0.25


@pytest.fixture(scope="module")
def cells(rooms):
    return tilings.planned(rooms, SEED, True, np.array([80_000]))[0][-1]


@pytest.mark.parametrize("exact_models", [True, False])
def test_default_planning_with_tilings_settles_where_it_does_with_cells(cells, exact_models):
    times = np.array([0, 60_000, 80_000] if exact_models else [0, 400_000, 500_000])
    values, greedy_return = tilings.planned(task("StompRooms-v0", tilings=True), SEED, exact_models, times)
    assert np.abs(values[0] - cells).max() > 0.9
    assert np.abs(values[1:] - cells).max() < (0.01 if exact_models else 0.03)
    assert greedy_return == pytest.approx(0.842943)


def test_with_tilings_the_printed_backup_diverges_unless_its_step_is_small():
    env = task("StompRooms-v0", tilings=True)
    assert tilings.iterated_error(env, SEED, 1.0, 200_000) > 100
    assert tilings.iterated_error(env, SEED, 0.1, 200_000) < 0.01


def test_an_expectation_model_equals_a_distribution_model_only_under_linear_values():
    linear, nonlinear, *sampled = identity.gaps(SEED)
    assert linear < 1e-5 and nonlinear > 0.03
    assert sampled * np.sqrt(identity.DRAWS) == pytest.approx(sampled[0], rel=0.25)


def test_two_loops_has_the_published_rate_and_values_only_under_the_average_objective():
    rates, values = two_loops.evaluate(seeds(2), step_size=two_loops.SMALL_STEP)
    assert rates[len(rates) // 2 :].mean() == pytest.approx(0.3, abs=0.005)
    assert values == pytest.approx(two_loops.VALUES, abs=0.04)
    assert np.abs(two_loops.evaluate(seeds(1), "episodic")[1] - two_loops.VALUES).min() > 1


def test_two_loops_has_the_published_values_at_the_default_step():
    assert two_loops.evaluate(seeds(4))[1] == pytest.approx(two_loops.VALUES, abs=0.05)


def test_collision_has_the_published_errors():
    runs, found = off_policy.collision_runs(seeds(50)), {}
    for (method, bootstrapping), published in off_policy.PUBLISHED.items():
        step_size = 2.0 ** (-9 if published < 0.15 else -5 if bootstrapping == 0 else -6)  # the best, as in the docs
        found[method, bootstrapping] = off_policy.collision_errors(runs, method, bootstrapping, [step_size]).mean()
    assert found == pytest.approx(off_policy.PUBLISHED, abs=0.04)


def test_on_baird_td_diverges_and_tdrc_does_not():
    figures = off_policy.baird(seeds(3)).figures
    assert figures["rho"] > 1e6
    assert figures["tdrc"] < 2 * figures["at the start"]
    assert figures["tdrc, root Bellman error at the end"] < 0.02 * figures["tdrc, root Bellman error at the start"]


def test_tuned_steps_track_twice_as_well_as_any_fixed_one():
    figures = tracking.idbd(seeds(3)).figures
    assert figures["squared error, tuned steps"] <= 1.7
    assert figures["squared error, best fixed step"] == pytest.approx(3.5, abs=0.3)
    assert figures["step of the relevant inputs"] > 5 * figures["step of the irrelevant inputs"]


def test_the_command_fills_its_own_section_of_a_page_and_draws_its_figure(tenure):
    page = Path("notes.md")
    page.write_text("<!-- idbd -->\nkept\n<!-- /idbd -->\n<!-- baird -->\nold\n<!-- /baird -->\n")
    table = tenure("bench report=baird seeds=1 out=out page=notes.md").out
    assert table == off_policy.baird(seeds(1)).markdown()
    assert page.read_text() == f"<!-- idbd -->\nkept\n<!-- /idbd -->\n<!-- baird -->\n\n{table}\n<!-- /baird -->\n"
    assert Image.open("figures/baird.png").size == Image.open("out/baird.png").size
    assert "neither steps nor settings" in tenure("bench report=baird steps=5", code=1).last_line


def test_the_manual_has_each_experiment_and_its_figure():
    page = Path(__file__).parents[2] / "docs/published.md"
    for name in EXPERIMENTS:
        assert f"(figures/{name}.png)" in page.read_text()
        assert (page.parent / f"figures/{name}.png").exists()
