"""Runs `vulnbench` on a pseudo-terminal, and answers its questions key by key as a person would."""

import contextlib
import os
import re
import select
import subprocess
import sys
import termios
import time

from tests.support.commands import PATIENCE

DOWN, ENTER, CTRL_C, CLEAR_LINE = "\x1b[B", "\r", "\x03", "\x15"

_FORWARD = re.compile(r"\x1b\[(\d*)C")
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\r")
_MENU_LINE = re.compile(r"^ [» ] (?:[○●] )?(\S.*)$", re.MULTILINE)


class Terminal:
    def __init__(self, process, device):
        self.process, self.device = process, device
        self.received = b""
        self.read_to = 0

    @property
    def text(self):
        """All that was shown, without escape codes."""
        spaced = _FORWARD.sub(lambda move: " " * int(move[1] or 1), self.received.decode(errors="ignore"))
        return _ESCAPE.sub("", spaced)

    def see(self, words):
        """Wait until `words` appear after whatever was seen last."""
        self.read_to = self._until(lambda: re.compile(re.escape(words)).search(self.text, self.read_to)).end()

    def press(self, keys):
        os.write(self.device, keys.encode())

    def answer(self, question, text=""):
        """Enter alone takes the default."""
        self.see(question)
        self.press((text and CLEAR_LINE + text) + ENTER)

    def choose(self, question, start):
        self.see(question)
        self.press(DOWN * self._position(start) + ENTER)

    def tick(self, question, *starts):
        """Pick the lines of a menu that start so, and confirm."""
        self.see(question)
        at = 0
        for position in sorted(map(self._position, starts)):
            self.press(DOWN * (position - at) + " ")
            at = position
        self.press(ENTER)

    def end(self):
        """The exit code."""
        deadline = time.monotonic() + PATIENCE
        while self._read():
            assert time.monotonic() < deadline, f"it did not end:\n{self.text}"
        return self.process.wait(PATIENCE)

    def _position(self, start):
        def found():
            lines = _MENU_LINE.findall(self.text[self.read_to :])
            return [number for number, line in enumerate(lines) if f"{line} ".startswith(f"{start} ")]

        return self._until(found)[0]

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert self._read() and time.monotonic() < deadline, f"it did not appear:\n{self.text}"
        return value

    def _read(self):
        """False once the program has closed the terminal."""
        if not select.select([self.device], [], [], 1)[0]:
            return True
        try:
            data = os.read(self.device, 65536)
        except OSError:
            return False
        self.received += data
        return bool(data)


@contextlib.contextmanager
def terminal(*arguments):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (80, 200))
    with subprocess.Popen(
        [sys.executable, "-m", "vulnbench_dagster", *map(str, arguments)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        # Nothing here answers a question about the cursor's position.
        env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": "200", "PYTHONUTF8": "1"},
        start_new_session=True,
    ) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
