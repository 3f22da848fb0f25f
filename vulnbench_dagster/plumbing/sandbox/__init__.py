"""Runs a program under bubblewrap, where it sees one scratch folder, the system's programs and its own."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from vulnbench_dagster.plumbing.programs import find_program, last_words, run_program
from vulnbench_dagster.plumbing.sandbox.mounts import mounts
from vulnbench_dagster.plumbing.secrets import variables_like

INSIDE = Path("/sandbox")
"""Where the scratch folder is. It is the same in each run, and so are the prompts that name it."""
SOCKET = "door"
"""A Unix socket of this name in the scratch folder answers inside at `PORT` of 127.0.0.1."""
PORT = 18080

_USER = "1000"  # some agents refuse to work unasked as root
_APART = f"""
    --unshare-all --unshare-user --uid {_USER} --gid {_USER} --cap-drop ALL --hostname sandbox
    --die-with-parent --proc /proc --dev /dev --tmpfs /tmp
""".split()
_ACCOUNTS = {
    "passwd": f"tool:x:{_USER}:{_USER}::{INSIDE}/home:/bin/sh\n",
    "group": f"tool:x:{_USER}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
_REMEDY = (
    "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`), on Linux or WSL 2 with user "
    "namespaces allowed. Or declare an `image` for Docker to run the tool in. Or declare `sandbox = false` "
    "for a tool that you trust; its results are then marked."
)


@dataclass(frozen=True)
class Sandbox:
    scratch: Path
    shown: Sequence[Path]
    """Programs, files and folders that it may read."""
    hidden: Sequence[Path]
    """Not there, even where they lie in something that is shown."""
    has_network: bool = False

    def run(
        self, arguments: Sequence[str], *, cwd: Path, env: Mapping[str, str | None], **limits: Any
    ) -> CompletedProcess[str]:
        """As `run_program`."""
        return run_program(self._command(arguments, cwd), env={**self._environment(), **env}, **limits)

    def _command(self, arguments: Sequence[str], cwd: Path) -> list[str]:
        (self.scratch / "home").mkdir(exist_ok=True)
        return [
            "bwrap",
            *_APART,
            *["--share-net"] * self.has_network,
            *mounts([Path(sys.executable), *self.shown], self.hidden),
            *self._accounts(),
            *("--bind", str(self.scratch), str(INSIDE), "--chdir", str(cwd), "--"),
            *with_forwarder(self.scratch, sys.executable, arguments),
        ]

    def _environment(self) -> Mapping[str, str | None]:
        """Changes to the allow-list. None withholds a variable."""
        outside = variables_like("XDG_*", "TMPDIR", *["*_PROXY"] * (not self.has_network))
        return {**dict.fromkeys(outside), "HOME": f"{INSIDE}/home", "USER": "tool", "LOGNAME": "tool"}

    def _accounts(self) -> Iterator[str]:
        (self.scratch / "etc").mkdir(exist_ok=True)
        for name, text in _ACCOUNTS.items():
            (self.scratch / "etc" / name).write_text(text, encoding="utf-8")
            yield from ("--ro-bind", str(self.scratch / "etc" / name), f"/etc/{name}")
        for name in ("/etc/resolv.conf", "/etc/hosts") * self.has_network:
            yield from ("--ro-bind-try", name, name)


def with_forwarder(scratch: Path, python: str, arguments: Sequence[str]) -> list[str]:
    """A command that also answers at `PORT`, if the scratch folder has a socket."""
    if not (scratch / SOCKET).exists():
        return list(arguments)
    forwarder = Path(__file__).with_name("forwarder.py").read_text(encoding="utf-8")
    return [python, "-IS", "-c", forwarder, f"{INSIDE}/{SOCKET}", str(PORT), *arguments]


def why_no_sandbox() -> str | None:
    """With the way to get one. None when a sandbox can start."""
    program = find_program("bwrap")
    cause = _refusal(program) if program else "bubblewrap is not installed"
    return cause and f"No sandbox can start: {cause}. {_REMEDY}"


@cache
def _refusal(program: str) -> str | None:
    process = run_program([program, *_APART, *mounts([], []), "/bin/sh", "-c", ":"], timeout=60)
    return (last_words(process).rstrip(".") or "bwrap failed") if process.returncode else None
