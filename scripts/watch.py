"""tenure-watch: learn from a stream that is recorded in a CSV file."""

import dataclasses
from pathlib import Path

from omegaconf import DictConfig

from tenure.agent import AgentConfig
from tenure.conf.settings import WatchSettings
from tenure.scripts.run import early
from tenure.scripts.run.command import enter_job, overrides, run_command, typed
from tenure.scripts.run.errors import RunError
from tenure.scripts.run.folder import RunFolder


def watch(config: DictConfig) -> None:
    enter_job(config)
    settings = typed(WatchSettings, config)
    _check(settings)
    from tenure.scripts.run.recording import Recording  # only now, as it imports pandas

    recording = Recording(settings)
    from tenure.scripts.run.watching import Watching  # and this one torch

    print(Watching(settings, recording).run(), flush=True)


def _check(settings: WatchSettings) -> None:
    AgentConfig.from_dict(dataclasses.asdict(settings.agent))
    early.require_place(settings.out)
    RunFolder(settings.out).require_empty()
    if not Path(settings.csv).expanduser().exists():
        raise RunError(f"there is no file {settings.csv}")
    if settings.init is not None:
        early.require_checkpoint(settings.init)
        if any(key.startswith("agent") for key in overrides()):
            raise RunError("the agent of init keeps its own settings: remove the agent overrides")


def main() -> None:
    run_command("watch", watch)


if __name__ == "__main__":
    main()
