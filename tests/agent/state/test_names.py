import pytest

from tenure.agent.kernels.primitives import FOREVER, LAGGED, NEGATED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, NEVER
from tenure.agent.state.names import unit_name

PARENT, JUNCTION = PER_FEATURE * 1, PER_FEATURE * 2


@pytest.mark.parametrize(
    ("parent", "literals", "reset", "hold", "words"),
    [
        ("cue", [PARENT, JUNCTION + NEGATED], NEVER, 1, "cue AND NOT junction"),
        ("cue", [PARENT, ALWAYS], NEVER, FOREVER, "cue, held"),
        ("cue", [PARENT], JUNCTION, 5, "cue, held for 5 steps until junction"),
        ("cue", [PARENT, JUNCTION], NEVER, FOREVER, "(cue AND junction), held"),
        ("cue", [PARENT + NEGATED], NEVER, FOREVER, "(NOT cue), held"),
        ("cue", [PARENT + LAGGED], NEVER, 1, "cue 1 step ago"),
        ("cue 1 step ago", [PARENT + LAGGED], NEVER, 1, "cue 2 steps ago"),
        ("cue, held", [PARENT + LAGGED, JUNCTION], NEVER, 1, "cue 1 or more steps ago AND junction"),
        ("cue, held for 5 steps", [PARENT + LAGGED], NEVER, 1, "cue 1 to 5 steps ago"),
        ("cell=8", [PARENT + LAGGED], NEVER, 1, "(cell=8) 1 step ago"),
        ("(cell=8) 1 to 5 steps ago", [PARENT + LAGGED], NEVER, 1, "(cell=8) 2 to 6 steps ago"),
        ("cue 1 or more steps ago", [PARENT + LAGGED], NEVER, 1, "cue 2 or more steps ago"),
        ("a AND b 1 step ago", [PARENT + LAGGED], NEVER, 1, "(a AND b 1 step ago) 1 step ago"),
        ("a, held until b", [PARENT + LAGGED + NEGATED], NEVER, 1, "NOT (a, held until b) 1 step ago"),
        ("a, held until (b, held) 1 step ago", [PARENT], NEVER, 1, "(a, held until (b, held) 1 step ago)"),
    ],
)
def test_a_unit_in_words(parent, literals, reset, hold, words):
    assert unit_name(literals, reset, hold, ["bias", parent, "junction"].__getitem__) == words
