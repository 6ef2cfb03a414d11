"""tenure-report: one self-contained HTML page about a run or a sweep."""

from pathlib import Path

from omegaconf import DictConfig

from tenure.conf.settings import ReportSettings
from tenure.scripts.run import early
from tenure.scripts.run.command import own_file, run_command, typed
from tenure.scripts.run.errors import RunError
from tenure.scripts.run.folder import write_text


def report(config: DictConfig) -> None:
    settings = typed(ReportSettings, config)
    folder = Path(settings.run).expanduser()
    if not any(folder.rglob("config.yaml")):
        raise RunError(f"there is no run in {folder}")
    out = own_file(Path(settings.out).expanduser(), "out") if settings.out else own_file(folder / "report.html", "run")
    early.require_place(out, file=True)
    early.require_place(settings.figures)
    from tenure.scripts.pages.render import render  # only now, as it imports torch

    html = render(folder, settings)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_text(out, html)
    print(out)


def main() -> None:
    run_command("report", report)


if __name__ == "__main__":
    main()
