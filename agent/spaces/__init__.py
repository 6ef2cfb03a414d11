"""Gymnasium's spaces: as plain data, as a list of actions, and compared with another task's."""

from tenure.agent.spaces.actions import BOX_GRID, Actions
from tenure.agent.spaces.description import describe, rebuild

__all__ = ["BOX_GRID", "Actions", "describe", "rebuild"]
