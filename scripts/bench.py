"""tenure-bench: tasks x settings x seeds, as a table."""

import shutil
from pathlib import Path

from omegaconf import DictConfig

from tenure.conf.settings import BenchSettings
from tenure.scripts.run import early
from tenure.scripts.run.command import run_command, typed
from tenure.scripts.run.errors import RunError
from tenure.scripts.run.folder import write_text


def _around(page: Path, report: str) -> tuple[str, str]:
    """The text of `page` before and after the report's section."""
    opening, closing = f"<!-- {report} -->\n", f"<!-- /{report} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(opening)
    if closing not in rest:
        raise RunError(f"{page} has no section from a line {opening.strip()} to a line {closing}")
    return before + opening, rest[rest.index(closing) :]


def bench(config: DictConfig) -> None:
    settings = typed(BenchSettings, config)
    out, page = Path(settings.out).expanduser(), Path(settings.page).expanduser() if settings.page else None
    early.require_place(out)
    if page:
        _around(page, settings.report)  # a mistake shows before the jobs run
    from tenure.scripts.benchmarks.tasks import TASKS

    if unknown := [name for name in settings.tasks if name not in TASKS]:
        raise RunError(f"there is no task {unknown[0]}; choose from {', '.join(TASKS)}")
    from tenure.scripts.benchmarks import published  # only now, as these import torch
    from tenure.scripts.benchmarks.reports import CURVES, REPORTS

    if settings.report not in REPORTS:
        raise RunError(f"report must be {' or '.join(REPORTS)}, not {settings.report}")
    table = REPORTS[settings.report](settings, out)
    print(table, end="", flush=True)
    write_text(out / "table.md", table)
    if page:
        before, after = _around(page, settings.report)
        write_text(page, f"{before}\n{table}\n{after}")
        if settings.report == "cost":
            shutil.copy(out / CURVES, page.with_suffix(".png"))
        elif settings.report in published.EXPERIMENTS:
            (figures := page.with_name("figures")).mkdir(exist_ok=True)
            (figures / f"{settings.report}.png").write_bytes((out / f"{settings.report}.png").read_bytes())


def main() -> None:
    run_command("bench", bench)


if __name__ == "__main__":
    main()
