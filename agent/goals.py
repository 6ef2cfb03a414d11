"""Gives an option to each feature that the user names in `agent.options.goals`."""

import re
from difflib import get_close_matches

import torch

from tenure.agent.core import Core
from tenure.agent.kernels.primitives import FOREVER, LAGGED, NEGATED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, BIAS, LITERALS, NEVER
from tenure.agent.state.names import base_names
from tenure.agent.state.registers import DELAY, LONGEST_DELAY
from tenure.agent.state.relations import NOTHING
from tenure.agent.state.tenure import NOBODY

_KEY = "agent.options.goals"
_MEMORY = re.compile(r"(.*?)(?:(, held)(?: for ([1-9]\d*) steps)?| ([1-9]\d*) steps? ago)")
_RELATION = re.compile(r"(.*) at \[([+-]\d+),([+-]\d+)\] from (.*)|(.*) anywhere")


def pursue(core: Core, goals: list[str]) -> None:
    """On a newborn agent. Each feature gets tenure for life, and one of the first options."""
    if len(goals) > core.options.count or len(goals) >= len(core.tenure.holder):
        raise ValueError(f"{_KEY} names {len(goals)} goals: raise agent.options.count and agent.state.places to fit")
    if not goals:
        return
    reader = _Reader(core)
    core.curator.promote(BIAS)
    for option, words in enumerate(goals):
        i = reader.feature(" ".join(words.split()))
        if i == NOBODY:
            raise ValueError(f"{_KEY}: there is no room for {words!r}; raise agent.state.capacity or .relations")
        if i < core.state.first_input or core.tenure.is_secure(i):
            raise ValueError(f"{_KEY}: {words!r} is named twice, or is not a feature of what is observed")
        core.curator.entrench(i)
        core.apply_changes()
        core.option_curator.adopt(option, int(core.tenure.place[i]))


class _Reader:
    """Reads inputs, relations, conjunctions of them, and one delay or hold of such a conjunction."""

    def __init__(self, core: Core) -> None:
        self.core, self.kinds = core, {kind.name: k for k, kind in enumerate(core.layout.kinds)}
        self.names = {" ".join(name.split()): i for i, name in enumerate(base_names(core.layout))}

    def feature(self, words: str) -> int:
        hold, lag = 1, 0
        if words not in self.names and (memory := _MEMORY.fullmatch(words)):
            words, held, steps, ago = memory.groups()
            if ago and int(ago) > LONGEST_DELAY:
                raise ValueError(f"{_KEY}: a goal can look back {LONGEST_DELAY} steps at most, not {ago}")
            lag = LAGGED * (ago == "1")
            hold = min(int(steps or FOREVER), FOREVER) if held else 1 if lag else DELAY + int(ago)
            words = words[1:-1] if words not in self.names and words[:1] + words[-1:] == "()" else words
        phrases = [words] if words in self.names else words.split(" AND ")
        if len(phrases) > LITERALS:
            raise ValueError(f"{_KEY}: {words!r} has more than {LITERALS} parts")
        literals = sorted({self._literal(phrase) + lag for phrase in phrases})
        if min(literals) < 0:
            return NOBODY
        if len(literals) == hold == 1 and not literals[0] % PER_FEATURE:
            return literals[0] // PER_FEATURE
        return self.core.nursery.add(torch.tensor(literals + [ALWAYS] * (LITERALS - len(literals))), NEVER, hold)

    def _literal(self, phrase: str) -> int:
        if phrase not in self.names and phrase.startswith("NOT "):
            return self._literal(phrase.removeprefix("NOT ")) ^ NEGATED
        return PER_FEATURE * (self.names[phrase] if phrase in self.names else self._relation(phrase))

    def _relation(self, phrase: str) -> int:
        relations = self.core.relations
        if found := _RELATION.fullmatch(phrase):
            kind, anchor = self.kinds.get(found[1] or found[5]), self.kinds.get(found[4]) if found[4] else NOTHING
            offset = int(found[2] or 0), int(found[3] or 0)
            if kind is not None and anchor is not None and max(map(abs, offset)) <= relations.reach:
                slot = int(relations.slots[key := relations.key(anchor, kind, *offset)])
                return self.core.nursery.relate(key) if slot == NOTHING else relations.first + slot
        known = [*self.names, *(f"{kind} anywhere" for kind in self.kinds)]
        nearest = " or ".join(map(repr, get_close_matches(phrase, known, cutoff=0)))
        raise ValueError(f"{_KEY}: there can be no feature {phrase!r}; did you mean {nearest}?")
