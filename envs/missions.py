"""A MiniGrid mission as a row of category codes."""

import functools
import hashlib
import re
import warnings

import numpy as np
from gymnasium import spaces

from tenure.envs.parts import named

_WORDS = """
a after and at avoid ball behind blue box door end fetch find from front get go goal green grey hallway in key lava
left matching maze must near next object of on open opening pick purple put reach red right room rooms square the then
to traverse unlock up use yellow you your
"""
# Every word of MiniGrid's and BabyAI's missions. Saved agents depend on this order, and on the numbers below.
VOCABULARY = ("(none)", "(unknown)", *_WORDS.split())
MISSION_WORDS = 17  # the longest mission of a MiniGrid id, LockedRoom's
_OWN_WORDS = 64  # further codes, among which a user's words are hashed
_CHECKS, _CHECK_VALUES = 4, 64  # digits of a checksum, which tells apart the missions whose codes would be equal


def mission_space(own_words: bool, long: bool) -> spaces.MultiDiscrete:
    """Each space begins as the plain one does, entry by entry, so that an agent built for one can read another."""
    words = [*VOCABULARY, *(f"(own word {k + 1})" for k in range(_OWN_WORDS * own_words))]
    checks = _CHECKS * (own_words or long)
    names = [f"word {k + 1}" for k in range(MISSION_WORDS)] + [f"mission digit {k + 1}" for k in range(checks)]
    labels = [words] * MISSION_WORDS + [["(none)", *map(str, range(1, _CHECK_VALUES))]] * checks
    return named(spaces.MultiDiscrete(list(map(len, labels))), names, labels)


@functools.lru_cache(maxsize=1024)
def mission_codes(mission: str, entries: int, codes: int) -> np.ndarray:
    """`mission` in the `mission_space` that has so many `entries`, and so many `codes` for a word."""
    words = re.findall(r"\w+", mission.lower())
    row = np.zeros(entries, np.int64)
    for k, word in enumerate(words[:MISSION_WORDS]):
        if word in VOCABULARY:
            row[k] = VOCABULARY.index(word)
        elif codes > len(VOCABULARY):
            row[k] = len(VOCABULARY) + _digest(word)[0] % _OWN_WORDS
        else:
            row[k] = VOCABULARY.index("(unknown)")
    told = len(words) <= MISSION_WORDS and set(words) <= set(VOCABULARY) and re.fullmatch(r"[a-z ,]*", mission)
    if not told and entries > MISSION_WORDS:
        row[MISSION_WORDS:] = [1 + byte % (_CHECK_VALUES - 1) for byte in _digest(mission)[:_CHECKS]]
    elif not told:
        warnings.warn(
            f"only the first {MISSION_WORDS} words of a mission are observed, and only MiniGrid's own; "
            "a new run observes all of a mission that a subclass or a wrapper sets",
            stacklevel=1,
        )
    return row


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()  # Python's own hash differs between processes
