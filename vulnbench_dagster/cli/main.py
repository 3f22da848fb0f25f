"""The `vulnbench` command: finds the sub-command, and turns errors into messages and exit codes."""

import gc
import importlib
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from vulnbench_dagster.cli import commands
from vulnbench_dagster.cli.render.terminal import can_ask, complain
from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.plumbing.interrupts import resend_if_dropped

INTERRUPTED = 130


def application(only: str | None = None) -> App:
    """Loads just the command `only`, if there is one of that name."""
    app = App(
        name="vulnbench",
        help="Measure vulnerability detectors: scanners, language models and hybrids.",
        help_epilogue="With no command, in a terminal, it asks what to run. "
        "Add `--debug` to any command for logs and tracebacks.",
        version=_version,
        default_parameter=Parameter(negative=(), consume_multiple=True),
        result_action="return_value",
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        app.command(importlib.import_module(f"{commands.__name__}.{name}").command, name=name)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("vulnbench-dagster")


def run(arguments: Sequence[str]) -> int:
    debug = "--debug" in arguments
    arguments = [argument for argument in arguments if argument != "--debug"]
    if debug:
        logging.basicConfig()
        logging.getLogger("vulnbench_dagster").setLevel(logging.DEBUG)
    try:
        if not arguments and can_ask():
            from vulnbench_dagster.cli.interactive.session import session

            return session()
        return application(next(iter(arguments), None))(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (VulnbenchError, OSError) as error:
        logging.getLogger(__name__).debug("The command failed", exc_info=True)
        complain(str(error))
        return 2 if isinstance(error, BadInput) else 1
    except KeyboardInterrupt:
        complain("Interrupted. Finished calls and cells are kept: run the same command to go on.")
        return INTERRUPTED


def main() -> None:
    # Dagster and the SDKs make a million objects that live until the exit. Searching them takes seconds.
    gc.set_threshold(100_000)
    # A script's background job starts with SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.unraisablehook = resend_if_dropped
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
