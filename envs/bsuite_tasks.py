"""bsuite's tasks (Osband et al., 2020) as a Gymnasium environment."""

import copyreg
import inspect
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np
from bsuite import sweep
from bsuite.bsuite import EXPERIMENT_NAME_TO_ENVIRONMENT
from bsuite.utils.wrappers import RewardNoise, RewardScale

from tenure.envs.parts import named, require_count

_GRIDS_OF_BITS = ("catch", "deep_sea")  # which bsuite declares as real numbers
_LEAST = {"size": 1, "rows": 2, "columns": 1, "chain_length": 1, "memory_length": 1, "num_bits": 1, "n_distractor": 0}


def _experiment(task: str) -> tuple[str, dict[str, Any]]:
    """The name and arguments of a bsuite id such as deep_sea/5. With no number, it is the first."""
    name, _, number = task.partition("/")
    if name not in EXPERIMENT_NAME_TO_ENVIRONMENT:
        raise ValueError(f"bsuite has no experiment {name}; choose from {', '.join(EXPERIMENT_NAME_TO_ENVIRONMENT)}")
    if (id := f"{name}/{number or 0}") not in sweep.SETTINGS:
        last = sum(known.startswith(f"{name}/") for known in sweep.SETTINGS) - 1
        raise ValueError(f"bsuite's {name} is numbered from 0 to {last}, not {number}")
    if name == "deep_sea_stochastic":  # its own loader takes no seed
        return "deep_sea", {**sweep.SETTINGS[id], "deterministic": False}
    return name, dict(sweep.SETTINGS[id])


class Bsuite(gym.Env):
    """`task`, with `arguments` in place of its own. With `cell`, deep sea shows the index of its one bit that is on."""

    def __init__(self, task: str, cell: bool = False, **arguments: Any) -> None:
        self._name, own = _experiment(task)
        if cell and self._name != "deep_sea":
            raise ValueError(f"cell is an argument of deep sea only, not of {task}")
        if "seed" in arguments:
            raise ValueError("a bsuite task takes its seed from the run, not from an argument")
        for key in arguments.keys() & _LEAST.keys():
            require_count(key, arguments[key], _LEAST[key])
        self._arguments, self._cell = own | arguments, cell
        self._task = self._load(0)
        self._seeded = False

        self.action_space = gym.spaces.Discrete(int(self._task.action_spec().num_values))
        shape = self._task.observation_spec().shape
        places = [f"row {row} column {column}" for row, column in np.ndindex(shape)]
        if cell:
            self.observation_space = named(gym.spaces.Discrete(len(places) + 1), ["cell"], [[*places, "none"]])
        elif self._name.startswith(_GRIDS_OF_BITS):
            self.observation_space = named(gym.spaces.MultiBinary(shape), places, [("off", "on")] * len(places))
        else:
            self.observation_space = gym.spaces.Box(-np.inf, np.inf, shape, np.float32)

    def _load(self, seed: int) -> Any:
        load = EXPERIMENT_NAME_TO_ENVIRONMENT[self._name]
        seeding = {"seed": seed} if "seed" in inspect.signature(load).parameters else {}
        return load(**self._arguments | seeding)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._seeded:  # bsuite takes a seed only in a constructor
            self._task, self._seeded = self._load(int(self.np_random.integers(2**32))), True
        return self._observe(self._task.reset().observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._task.step(int(action))
        terminated = bool(step.discount == 0)
        truncated = step.last() and not terminated
        return self._observe(step.observation), float(step.reward), terminated, truncated, self._task.bsuite_info()

    def _observe(self, values: np.ndarray) -> Any:
        if self._cell:
            return int(values.argmax()) if values.any() else values.size
        return values.astype(self.observation_space.dtype)

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))  # cart-pole holds a lambda

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def _rewrap(wrapper: type, state: dict[str, Any]) -> Any:
    wrapped: Any = object.__new__(wrapper)
    vars(wrapped).update(state)
    return wrapped


# These pass every unknown attribute to the task inside, so unpickling an empty one would recurse for ever.
for _wrapper in (RewardNoise, RewardScale):
    copyreg.pickle(_wrapper, lambda wrapped: (_rewrap, (type(wrapped), vars(wrapped))))
