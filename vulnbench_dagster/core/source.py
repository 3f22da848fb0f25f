"""Source files, as a detector is shown them."""

import os
import stat
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path, PurePosixPath

import webencodings

from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.core.notebooks import code_of, notebook_of

MAX_SOURCE_BYTES = 10_000_000

_SUFFIXES = {
    "c": ".c .h",
    "cairo": ".cairo",
    "cpp": ".cc .cpp .cxx .hh .hpp",
    "csharp": ".cs",
    "go": ".go",
    "html": ".html .htm .xhtml .jinja .jinja2 .j2 .mako .ejs .hbs .handlebars .mustache .njk .pug .jade .vue "
    ".svelte .astro .jsp .jspf .jspx .ftl .ftlh .vm .erb .haml .slim .liquid .twig .tpl .cshtml .razor "
    ".aspx .ascx .tmpl .gohtml .eex .heex",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "kotlin": ".kt",
    "move": ".move",
    "php": ".php .phtml",
    "python": ".py .ipynb",
    "ruby": ".rb",
    "rust": ".rs",
    "scala": ".scala",
    "solidity": ".sol",
    "swift": ".swift",
    "typescript": ".ts .tsx .mts .cts",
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
    first_line: int = 1
    """Where the text starts, when it is one part of a long file."""

    @property
    def language(self) -> str | None:
        return language_of(self.path)

    @property
    def lines(self) -> list[str]:
        # Not splitlines(): it also breaks at form feeds, which editors and scanners do not count.
        return self.text.removesuffix("\n").split("\n")

    @property
    def numbered(self) -> list[tuple[int, str]]:
        return list(enumerate(self.lines, self.first_line))


def read_source(root: Path, path: str, cap: int = MAX_SOURCE_BYTES) -> SourceFile:
    """Read one file of a source tree. One that cannot be read costs its own unit."""
    try:
        if _may_leave(root, path) and not (root / path).resolve().is_relative_to(root.resolve()):
            raise UnitError("skipped", "a link that leaves the source tree")
        text = source_text(_content(root / path))
    except (OSError, RuntimeError) as error:  # RuntimeError is how resolve() reports a loop of links
        raise UnitError("skipped", f"cannot be read: {error}") from None
    if "\0" in text:
        raise UnitError("skipped", "a binary file")
    text = code_of(text) if _is_notebook(path) else text
    head = clip(text, cap)
    return SourceFile(path, head, cap if head != text else None)


def write_source(root: Path, path: str, text: str) -> None:
    """So that `read_source` gives the same text."""
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(notebook_of(text) if _is_notebook(path) else text, encoding="utf-8")


def _content(location: Path) -> bytes:
    """In few system calls: with many threads at work, each one hands the interpreter to another."""
    try:
        status = location.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        status = None
    if not (status and stat.S_ISREG(status.st_mode)):
        raise UnitError("skipped", "not a regular file with a UTF-8 name")
    if status.st_size > MAX_SOURCE_BYTES:
        raise UnitError("skipped", "larger than the limit of 10 MB")
    with location.open("rb", buffering=0) as file:
        return file.read()


def _may_leave(root: Path, path: str) -> bool:
    """Resolving a path looks at each folder above the root too, which takes longer than reading the file."""
    parts = path.split("/")
    steps = accumulate(parts, "{}/{}".format, initial=str(root))
    return "" in parts or ".." in parts or any(map(os.path.islink, islice(steps, 1, None)))


def source_text(content: bytes) -> str:
    """UTF-8, or what a byte order mark says. Any other byte becomes U+FFFD, so the code around it is read."""
    text: str = webencodings.decode(content, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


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
    """Those under review."""
    others: tuple[str, ...] = field(default=(), kw_only=True)
    """The rest of the project's own code and configuration, which a model may consult."""
    cases: frozenset[str] = field(default=frozenset(), kw_only=True)
    """On a suite: the files that are each a case of their own, whether under review or not."""

    @cached_property
    def readable(self) -> frozenset[str]:
        """All that `read` gives. Labels, ignored files, packages and reports are not among them."""
        return frozenset((*self.files, *self.others))

    def check_readable(self, path: str) -> None:
        if path not in self.readable:
            raise UnitError("skipped", "not a file of the target")

    def read(self, path: str, cap: int = MAX_SOURCE_BYTES) -> SourceFile:
        self.check_readable(path)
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
            write_source(folder, path, text)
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
