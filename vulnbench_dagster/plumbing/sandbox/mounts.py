"""Works out what of this machine's files a program needs, as arguments of bubblewrap."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vulnbench_dagster.plumbing.programs import find_program

_SYSTEM = """
    usr bin sbin lib lib32 lib64 nix/store etc/alternatives etc/ld.so.* etc/localtime etc/nsswitch.conf
    etc/os-release etc/ssl/certs etc/ssl/cert.pem etc/ssl/openssl.cnf etc/ca-certificates etc/pki/ca-trust
    etc/pki/tls/certs etc/java* etc/python3*
"""
_RUNTIME = re.compile(r"(python|pypy|ruby|perl|java)[\d.]*")
_MOST_LINKS = 40


def mounts(shown: Iterable[Path], hidden: Sequence[Path]) -> list[str]:
    system = [path for pattern in _SYSTEM.split() for path in Path("/").glob(pattern) if path.exists()]
    wanted = dict.fromkeys([*system, *(each for path in shown for each in _needed_by(path))])
    private = [path.resolve() for path in hidden if path.exists()]
    layers: dict[Path, list[str]] = {}
    # From the outside in, so that a hidden folder can lie in a shown one, and a program in that again.
    for path in sorted(wanted, key=lambda each: len(each.parts)):
        around = max((each for each in layers if path.is_relative_to(each)), default=None)
        if path.resolve() in private or (around and layers[around][0] != "--tmpfs"):
            continue
        if path.is_symlink() and path.is_file() and path not in system:
            layers[path] = ["--symlink", str(_target(path)), str(path)]
            continue
        layers[path] = ["--ro-bind", str(path), str(path)]
        for each in sorted(private):
            if each.is_relative_to(path.resolve()):
                place = path / each.relative_to(path.resolve())
                layers[place] = [*(["--tmpfs"] if each.is_dir() else ["--ro-bind", os.devnull]), str(place)]
    return [word for path in sorted(layers, key=lambda each: len(each.parts)) for word in layers[path]]


def _needed_by(path: Path) -> Iterator[Path]:
    """A file, each link on the way to it, the installation that it belongs to, and its interpreter."""
    waiting, seen = [Path(os.path.normpath(path))], set[Path]()
    while waiting and len(seen) < _MOST_LINKS:
        if (path := waiting.pop()) in seen or not path.exists():
            continue
        seen.add(path)
        yield path
        yield from _installation(path)
        if path.is_symlink():
            waiting.append(_target(path))
        elif interpreter := _interpreter(path):
            waiting.append(Path(interpreter))
        if (settings := path.parent.parent / "pyvenv.cfg").is_file():
            # Its Python may be a copy, which leads nowhere.
            homes = re.findall(r"(?m)^home *= *(.+)", settings.read_text(encoding="utf-8"))
            waiting += [Path(home.strip(), "python3") for home in homes] + [path.with_name("python")]


def _installation(path: Path) -> Iterator[Path]:
    if "node_modules" in path.parts:
        yield Path(*path.parts[: path.parts.index("node_modules") + 1])
    elif path.parent.name == "bin":
        prefix = path.parent.parent
        is_runtime = _RUNTIME.fullmatch(path.name) and not path.is_symlink()
        if is_runtime or (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists():
            # Not the whole prefix, which may be ~/.local.
            inner = (
                prefix / name for name in ("bin", "lib", "lib64", "libexec", "conf", "ssl", "pyvenv.cfg")
            )
            yield from (each for each in inner if each.exists())


def _interpreter(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        line = stream.readline(300)
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    names = [word for word in words if not word.startswith("-") and Path(word).name != "env"]
    return find_program(names[0]) if names else None


def _target(link: Path) -> Path:
    """As the link spells it, since that is what is looked up inside."""
    spelt = Path(os.path.normpath(link.parent / link.readlink()))
    return spelt if spelt.exists() else link.resolve()
