"""Where Gymnasium's users put the mask of legal actions."""

from collections.abc import Mapping
from typing import Any

from gymnasium import Env

KEY = "action_mask"


class MaskFinder:
    """Looks in the info, then in the observation, and then for the environment's `action_masks()`."""

    def __init__(self, env: Env | None = None) -> None:
        has_method = env is not None and env.has_wrapper_attr("action_masks")
        self._method = env.get_wrapper_attr("action_masks") if env is not None and has_method else None

    def __call__(self, observation: Any, info: Any = None) -> Any:
        """The mask, or None."""
        for place in (info, observation):
            if isinstance(place, Mapping) and KEY in place:
                return place[KEY]
        return self._method() if callable(self._method) else self._method
