"""Tells the user's own code from what else lies in a source folder, which no detector is given."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from vulnbench_dagster.analysis.blinding.vocabulary import ANSWER_FILES
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import language_of, read_source
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.corpora.checkout import CheckoutFailed, ignored_in
from vulnbench_dagster.corpora.web_libraries import is_web_library
from vulnbench_dagster.places.paths import stem

IGNORED = "ignored by git"
INSTALLED = "installed packages"
LIBRARY = "minified, or a copy of a library"
OURS = "vulnbench's own files"
LABELS = "the labels"

_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "__pypackages__", "bower_components", "jspm_packages"}
# A file that a package manager writes, and in the group the folder that it fills.
_PACKAGE_MARK = re.compile(
    r"(.+/)(?:pyvenv\.cfg|conda-meta/history)|((?:.*/)?vendor/)(?:modules\.txt|composer/installed\.json)"
    r"|((?:.*/)?vendor/bundle/).*|((?:.*/)?Pods/)Manifest\.lock"
)
_REPORT = re.compile(rb"<title>vulnbench\b")
_CONFIGURATION = re.compile(
    r"\.(properties|xml|ya?ml|json|toml|ini|cfg|conf|config|gradle|sql|graphql|proto|tf|sh)$"
    r"|(^|/)(Dockerfile|Gemfile|go\.mod|requirements[\w-]*\.txt)$"
)
_ABOUT_FINDINGS = re.compile(
    r"""(?<![a-z])cwe|vulnerab(le|ility|ilities)["']?\s*[:=>]|scorecard"""
    r"""|"(findings|check_id|ruleId|label_id|evaluation_id)"|\[\[(label|pair)]]"""
    r"""|"(detector|only_a_finished)":|name="vulnbench gate""",  # what `gate` and `compare` write
    re.IGNORECASE,
)
_TESTS = re.compile(r"(^|/)(tests?|__tests__|specs?)/")


def left_out(
    target: Target, root: Path, files: Sequence[str], labelled: Collection[str], workspace: Workspace | None
) -> dict[str, tuple[str, str]]:
    """For each file that is not the user's own: why, and the file or folder that is left out for it."""
    reasons = dict.fromkeys(_ignored(root, files), IGNORED)
    reasons |= {name: INSTALLED for name in _installed(root, files) if name not in reasons}
    reasons |= dict.fromkeys(_ours(root, files, workspace), OURS)
    reasons |= dict.fromkeys(_inside(root, target.ground_truth), LABELS)
    found = {}
    for path in files:
        named = [name for name in _names(path) if name in reasons]
        for name in named:
            why = reasons[name]
            is_kept = _is_asked_for(target, path, name) if why in (IGNORED, INSTALLED) else False
            is_kept |= path in labelled and (why == INSTALLED or (why != IGNORED and name != path))
            if not is_kept:
                found[path] = (why, name)
                break
        is_chosen = path in labelled or any(_is_asked_for(target, path, name) for name in (*named, path))
        if not (path in found or is_chosen) and is_web_library(root, path):
            found[path] = (LIBRARY, path)
    own = set(files).difference(found)
    for path in sorted(own):
        # A link must not bring in what is left out or hidden. One that leaves the tree costs its unit.
        if (root / path).is_symlink() and (names := _inside(root, root / path)) and names[0] not in own:
            found[path] = ("links to what is left out", path)
    return found


def installed_files(root: Path, files: Sequence[str]) -> list[str]:
    packages = set(_installed(root, files))
    return [path for path in files if not packages.isdisjoint(_names(path))]


def companions(root: Path, files: Collection[str], case_ids: Collection[str]) -> list[str]:
    """Of files that are not under review, the code and configuration that gives no answer away."""
    cases = set(case_ids)

    def is_fit(path: str) -> bool:
        if ANSWER_FILES.search(path) or _TESTS.search(path) or stem(path) in cases:
            return False
        if language_of(path) not in (None, "html"):
            return True
        if language_of(path) or _CONFIGURATION.search(path):
            with suppress(UnitError):
                text = read_source(root, path).text
                named = (word for word in re.findall(r"\w+", text) if not word.isdigit())
                return not _ABOUT_FINDINGS.search(text) and cases.isdisjoint(named)
        return False

    return list(filter(is_fit, files))


def _names(path: str) -> list[str]:
    """`a/b/c.py` gives `a/`, `a/b/` and itself."""
    return [*(path[: slash.end()] for slash in re.finditer("/", path)), path]


def _is_asked_for(target: Target, path: str, name: str) -> bool:
    """A pattern must spell out what is left out: `*.py` brings back no virtual environment."""
    return any(pattern.startswith(name) and fnmatchcase(path, pattern) for pattern in target.include)


def _ignored(root: Path, files: Sequence[str]) -> list[str]:
    if root.is_relative_to(BUNDLED):
        return []
    folders = sorted({"", *(name for path in files for name in _names(path)[:-1])})
    ignored: list[str] = []
    covered: list[str] = []
    try:
        for folder in folders:
            place, is_covered = root / folder, folder.startswith(tuple(covered))
            has_rules = not is_covered and (not folder or (place / ".gitignore").exists())
            if folder.startswith(tuple(ignored)) or not (has_rules or (place / ".git").exists()):
                continue
            if (names := ignored_in(place)) is not None:
                covered.append(folder)
                ignored += [folder + name for name in names]
    except CheckoutFailed as error:
        raise BadInput(f"Cannot tell what git ignores in {root}: {error}") from None
    return ignored


def _installed(root: Path, files: Sequence[str]) -> Iterator[str]:
    for path in files:
        if mark := _PACKAGE_MARK.fullmatch(path):
            yield mark[mark.lastindex or 0]
        elif not _PACKAGE_FOLDERS.isdisjoint(parts := path.split("/")[:-1]):
            yield next(
                name for name, part in zip(_names(path), parts, strict=False) if part in _PACKAGE_FOLDERS
            )
        elif path.endswith(".dist-info/RECORD"):  # `pip install --target`, as for a Lambda function
            folder = PurePosixPath(path).parent.parent
            with suppress(UnitError):
                rows = read_source(root, path).lines
                yield from (str(folder / row.partition(",")[0]) for row in rows if row)


def _ours(root: Path, files: Sequence[str], workspace: Workspace | None) -> Iterator[str]:
    """A report lists the labels, under whatever name it was saved. A workspace may lie in the source."""
    for path in files:
        if language_of(path) == "html" and (root / path).is_file():
            with suppress(OSError), (root / path).open("rb") as stream:
                if _REPORT.search(stream.read(4096)):
                    yield path
    if workspace:
        clones = (folder.parent for folder in workspace.root.glob("targets/*/.git"))
        settings = (*workspace.partitions.glob("*.toml"), *workspace.resources.glob("*.toml"))
        for place in (*settings, *workspace.plugins.rglob("*.py"), *clones):
            yield from _inside(root, place)


def _inside(root: Path, place: Path) -> list[str]:
    """Its name from `root`, if it lies there."""
    with suppress(ValueError, OSError, RuntimeError):
        if parts := place.resolve().relative_to(root.resolve()).parts:
            return ["/".join(parts) + "/" * place.is_dir()]
    return []
