"""tenure-eval: measure a frozen agent."""

from pathlib import Path

from omegaconf import DictConfig

from tenure.conf.settings import EvalSettings
from tenure.scripts.run import early
from tenure.scripts.run.command import overrides, own_file, run_command, typed
from tenure.scripts.run.errors import RunError


def evaluate(config: DictConfig) -> None:
    settings, stated = typed(EvalSettings, config), overrides()
    if any(key.startswith("agent") for key in stated):
        raise RunError("a frozen agent keeps its own settings: remove the agent overrides")
    if settings.episodes and settings.steps and "steps" not in stated:
        settings.steps *= settings.episodes
    early.require_checkpoint(settings.run, settings.step)
    run = Path(settings.run).expanduser()
    if settings.out:
        out = own_file(Path(settings.out).expanduser(), "out")
    else:
        out = own_file(run / "eval.json", "run") if run.is_dir() else own_file(run.with_name("eval.json"), "out")
    film = own_file(Path(settings.gif).expanduser(), "gif") if settings.gif else None
    early.require_place(out, file=True)
    early.require_place(film, file=True)
    if settings.env.id is not None:
        early.require_task(settings.env.id, settings.env.kwargs, settings.seed)
    from tenure.scripts.run.evaluation import run_evaluation  # only now, as it imports torch

    print(run_evaluation(settings, out, film), flush=True)


def main() -> None:
    run_command("eval", evaluate)


if __name__ == "__main__":
    main()
