"""The way into every command: Hydra, messages, and errors as one line."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tenure.conf.settings import CONTROLS, register
from tenure.scripts.run.folder import job_name
from tenure.scripts.run.loop import RunError

SettingsT = TypeVar("SettingsT")

_MENDABLE = (RunError, ValueError, FloatingPointError, OSError, HydraException, OmegaConfBaseException)
_SECONDS_FOR_WORKERS_TO_SAVE = 3

gc.freeze()  # torch's objects live for good, and sweeping them again would add a tenth to every start


class _Stopped(BaseException):
    """Carries a signal out. As it is no Exception, Hydra ends a sweep instead of going on to the next job."""


def run_command(name: str, job: Callable[[DictConfig], None]) -> None:
    """Run `job` on the settings composed from conf/`name`.yaml and the command line."""
    wants_traceback = os.environ.get("HYDRA_FULL_ERROR") == "1"
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors instead of printing them
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    warnings.showwarning = _show_warning
    register()
    try:
        hydra.main(config_path="pkg://tenure.conf", config_name=name, version_base="1.3")(job)()
    except _Stopped as stop:
        print(f"stopped by {stop.args[0].name}", file=sys.stderr)
        sys.exit(128 + stop.args[0])
    except _MENDABLE as error:
        if wants_traceback:
            raise
        print(f"error: {one_line(error)}", file=sys.stderr)
        sys.exit(1)


def typed(schema: type[SettingsT], config: Any) -> SettingsT:
    """`config` as an instance of `schema`. Unknown keys, even those added with +, and bad values are refused."""
    plain = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), plain))
    return settings


def overrides() -> dict[str, str]:
    """This job's command-line overrides, as text by key."""
    pairs = (override.partition("=") for override in HydraConfig.get().overrides.task)
    return {key.lstrip("+~"): value for key, _, value in pairs}


def enter_job(config: DictConfig) -> str | None:
    """In a sweep, gives this job its own folder under `out`, and returns what identifies the launch and the job."""
    running = HydraConfig.get()
    if running.mode != RunMode.MULTIRUN:
        return None
    swept = {key: value for key, value in overrides().items() if key not in CONTROLS}
    config.out, config.progress = os.path.join(config.out, job_name(swept)), False
    return f"{running.sweep.dir} {running.job.id}"


def one_line(error: BaseException) -> str:
    """An error's message, without the lines of context that Hydra and OmegaConf add."""
    text = str(error)
    if isinstance(error, OmegaConfBaseException):
        text = f"{error.full_key}: " * bool(error.full_key) + text.partition("\n")[0]
    elif isinstance(error, HydraException):
        text = text.partition("Config search path")[0].partition("To append to your config")[0]
        if isinstance(error.__cause__, OmegaConfBaseException):
            text += f" ({one_line(error.__cause__)})"
    return " ".join(text.split())


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    logging.getLogger("tenure").warning("warning: %s", message)


def _stop(signum: int, _: Any) -> NoReturn:
    if workers := multiprocessing.active_children():  # a parallel launcher kills them once this process leaves
        for worker in workers:
            if worker.pid is not None:
                os.kill(worker.pid, signal.SIGINT)
        time.sleep(_SECONDS_FOR_WORKERS_TO_SAVE)
    raise _Stopped(signal.Signals(signum))
