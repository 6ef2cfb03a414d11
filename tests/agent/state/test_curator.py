"""Who has tenure when places are scarce."""

from gymnasium import spaces

from ..support import TABULAR, build, features


def test_a_new_input_takes_the_place_of_one_that_never_changes():
    agent = build(spaces.MultiDiscrete([2, 4]), 2, TABULAR, state={"places": 5})
    agent.watch([(0, step % 3) for step in range(200)])
    _, constant, varying = features(agent, (0, 1)).tolist()
    assert agent.tenure.holds(constant)
    agent.watch([(0, 0), (0, 3)])
    assert agent.tenure.holds(int(features(agent, (0, 3))[2])) and agent.tenure.holds(varying)
    assert not agent.tenure.holds(constant)
