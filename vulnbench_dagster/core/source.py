"""Source files, as a detector is shown them."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vulnbench_dagster.core.findings import Finding, UnitError

MAX_SOURCE_BYTES = 10_000_000

_SUFFIXES = {
    "c": ".c .h",
    "cairo": ".cairo",
    "cpp": ".cc .cpp .hpp",
    "csharp": ".cs",
    "go": ".go",
    "html": ".html .htm .jinja .jinja2 .j2 .ejs .hbs .pug .vue .jsp",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "kotlin": ".kt",
    "move": ".move",
    "php": ".php",
    "python": ".py",
    "ruby": ".rb",
    "rust": ".rs",
    "scala": ".scala",
    "solidity": ".sol",
    "swift": ".swift",
    "typescript": ".ts .tsx",
    "vyper": ".vy",
}
LANGUAGES = tuple(_SUFFIXES)
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    cut_at: int | None = None
    """The byte cap, when the file is longer than it."""

    @property
    def language(self) -> str | None:
        return language_of(self.path)

    @property
    def lines(self) -> list[str]:
        # Not splitlines(): it also breaks at form feeds, which editors and scanners do not count.
        return self.text.removesuffix("\n").split("\n")


def read_source(root: Path, path: str, cap: int = MAX_SOURCE_BYTES) -> SourceFile:
    """Read one file of a source tree. One that cannot be read costs its own unit."""
    location = root / path
    try:
        if not location.resolve().is_relative_to(root.resolve()):
            raise UnitError("skipped", "a link that leaves the source tree")
        if not location.is_file():
            raise UnitError("skipped", "not a regular file with a UTF-8 name")
        if location.stat().st_size > MAX_SOURCE_BYTES:
            raise UnitError("skipped", "larger than the limit of 10 MB")
        text = location.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UnitError("skipped", "not UTF-8 text") from None
    except (OSError, RuntimeError) as error:  # RuntimeError is how resolve() reports a loop of links
        raise UnitError("skipped", f"cannot be read: {error}") from None
    if "\0" in text:
        raise UnitError("skipped", "a binary file")
    head = clip(text, cap)
    return SourceFile(path, head, cap if head != text else None)


def clip(text: str, cap: int) -> str:
    """The first `cap` bytes of a text, in whole characters."""
    return text.encode()[:cap].decode(errors="ignore")


@dataclass(frozen=True)
class View:
    """The source tree that detectors work on. This one shows it as it is.

    A subclass may show other names and text. Conditions and scanners know only the shown side.
    """

    root: Path
    files: tuple[str, ...]

    def read(self, path: str, cap: int = MAX_SOURCE_BYTES) -> SourceFile:
        return read_source(self.root, path, cap)

    def copy_to(self, folder: Path) -> dict[str, UnitError]:
        """Write the files, and nothing else, under `folder`. Returns those that cannot be read."""
        unreadable = {}
        for path in self.files:
            try:
                text = self.read(path).text
            except UnitError as error:
                unreadable[path] = error
                continue
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return unreadable

    def conceal(self, finding: Finding) -> Finding:
        """A finding on the real target, as a detector may see it."""
        return finding

    def reveal(self, finding: Finding) -> Finding:
        """A detector's finding, placed on the real target."""
        return finding

    def conceal_unit(self, unit: str) -> str:
        return unit

    def reveal_unit(self, unit: str) -> str:
        return unit
