"""Runs `vulnbench` in a process that can be killed, forked from one that has done the slow imports."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from contextlib import contextmanager

from tests.support.commands import PATIENCE
from vulnbench_dagster.cli.main import run

_FILE_EVENTS = {"open", "os.rename", "os.mkdir", "os.symlink", "shutil.copyfile", "sqlite3.connect"}
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["vulnbench_dagster.launcher", "vulnbench_dagster.api.run", "ollama"])


class Fuse:
    """Kills its process `delay` seconds after the `length`-th use of a path that holds `place`."""

    def __init__(self, place, length=None, delay=0.0):
        self.place, self.length, self.delay = str(place), length, delay
        self.burnt = _forks.Value("i", 0, lock=False)

    def __call__(self, event, arguments):
        if event in _FILE_EVENTS and self.place in str(arguments[0]):
            self.burnt.value += 1
            if self.burnt.value == self.length:
                threading.Timer(self.delay, os.kill, [os.getpid(), signal.SIGKILL]).start()
                threading.Event().wait(0 if self.delay else PATIENCE)


@contextmanager
def forked(*arguments, fuse=None, largest_file=None, log=None):
    words = [str(each) for each in arguments]
    process = _forks.Process(target=_main, args=(words, dict(os.environ), fuse, largest_file, log))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def exit_code(process):
    process.join(PATIENCE)
    return process.exitcode


def _main(words, environment, fuse, largest_file, log):
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in (1, 2):
        os.dup2(log.fileno() if log else os.open(os.devnull, os.O_WRONLY), stream)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if fuse:
        sys.addaudithook(fuse)
    sys.exit(run(words))


@contextmanager
def output_pipe():
    """A `log` for `forked`, and a function that reads what was written to it."""
    reading, writing = _forks.Pipe(duplex=False)
    with reading, writing:
        os.set_blocking(reading.fileno(), False)
        yield writing, lambda: os.read(reading.fileno(), 1 << 16).decode()
