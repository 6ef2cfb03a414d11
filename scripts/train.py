"""tenure-train: train one agent, or a sweep of them."""

import dataclasses

from omegaconf import DictConfig, OmegaConf

from tenure.agent import AgentConfig
from tenure.conf.settings import TrainSettings
from tenure.scripts.run import early
from tenure.scripts.run.command import enter_job, one_line, overrides, run_command, typed
from tenure.scripts.run.errors import RunError
from tenure.scripts.run.folder import RunFolder, write_text


def train(config: DictConfig) -> None:
    launch = enter_job(config)
    folder, training = RunFolder(config.out), None
    try:
        settings = typed(TrainSettings, config)
        _check(settings, folder, launch)
        from tenure.scripts.run.training import Training  # only now, as it imports torch

        training = Training(settings, overrides(), launch)
        print(training.run(), flush=True)
    except Exception as error:
        if training is not None and training.started:
            _note_failure(folder, error)
        elif launch and not folder.last.exists() and (folder.error.exists() or not folder.config.exists()):
            # A job that could not start still gets a folder, so that the sweep shows it.
            folder.path.mkdir(parents=True, exist_ok=True)
            _note_failure(folder, error)
            write_text(folder.config, OmegaConf.to_yaml(config, resolve=True))
        if launch and isinstance(error, RunError | ValueError | FloatingPointError):
            raise RunError(f"job {folder.path.name}: {one_line(error)}") from error
        raise


def _check(settings: TrainSettings, folder: RunFolder, launch: str | None) -> None:
    AgentConfig.from_dict(dataclasses.asdict(settings.agent))
    early.require_place(folder.path)
    if not folder.last.exists():
        folder.require_unused()
        if settings.init is not None:
            early.require_checkpoint(settings.init)
        early.require_task(settings.env.id, settings.env.kwargs, settings.seed)
    elif not (settings.resume or launch):
        raise folder.occupied()


def _note_failure(folder: RunFolder, error: Exception) -> None:
    write_text(folder.error, f"{one_line(error)}\n")


def main() -> None:
    run_command("train", train)


if __name__ == "__main__":
    main()
