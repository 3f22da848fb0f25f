"""A Ctrl-C must never be lost: the run would go on spending."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def resend_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """For `sys.unraisablehook`. Python drops what is raised in a finalizer, ours or Dagster's."""
    if "Interrupt" in dropped.exc_type.__name__ and not issubclass(dropped.exc_type, Exception):
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(dropped)


@contextmanager
def heeding_interrupts() -> Iterator[None]:
    """Raises at its end for a signal that was swallowed within, as Dagster does after a run's last step."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        before = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
            writer.shutdown(socket.SHUT_WR)
            received = reader.recv(4096)
            if before != -1:
                with suppress(OSError):
                    os.write(before, received)  # an event loop's, which has missed these
    if signal.SIGINT in received or signal.SIGTERM in received:
        raise KeyboardInterrupt
