"""Which files of a fix are its code, and their text without what would tell one side from the other."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from vulnbench_dagster.analysis.blinding.pieces import without_comments
from vulnbench_dagster.core.source import language_of

_TEST_OR_DOC = re.compile(
    r"(?i:(^|/)(tests?|__tests__|specs?|e2e|cypress|fixtures|testdata|docs?|documentation|examples?)/"
    r"|(^|/)(tests?|conftest)\.\w+$|(^|/)test[_-][^/]*$|[._-](tests?|spec)\.\w+$"
    r"|(^|/)(change(s|log)|history|news|readme|releases?|security|authors|licen[cs]e)(\.(md|rst|txt|html))?$)"
    r"|[a-z](Tests?|IT)\.\w+$|\.t\.sol$"
)
_NOT_CODE = re.compile(
    r"(^|/)\.|(^|/)[^./]+$|\.min\.js$|\.(md|mdx|rst|txt|adoc|json|ya?ml|toml|xml|ini|cfg|conf|properties|gradle|lock"
    r"|mod|sum|in|csv|po|pot|mo|map|snap|s?css|less|svg|png|jpe?g|gif|ico|pdf|zip|gz|jar)$",
    re.IGNORECASE,
)
_ADVISORY = r"CVE[-_ ]?\d{4}[-_]\d{4,}|GHSA(?:[-_][0-9a-z]{4}){3}|PYSEC-\d{4}-\d+"
_INTERPRETERS = {"node": ".js", "python": ".py", "ruby": ".rb", "php": ".php", "sh": ".sh", "perl": ".pl"}


def is_test_or_doc(path: str) -> bool:
    return bool(_TEST_OR_DOC.search(path))


def is_product_code(path: str) -> bool:
    """In any language: whatever is no test, documentation, data or build output."""
    return not (is_test_or_doc(path) or _NOT_CODE.search(path))


def references(commits: Sequence[str]) -> re.Pattern[str]:
    """Matches any advisory's id, and these commits."""
    hashes = (rf"\b{commit[:7]}[0-9a-f]*" for commit in commits)
    return re.compile("|".join([_ADVISORY, *hashes]), re.IGNORECASE)


def uncommented(text: str, path: str) -> str:
    """All comments go, from both sides: the gaps of only the fix's own would mark the fixed one."""
    first = text.partition("\n")[0] if text.startswith("#!") else ""
    if not PurePosixPath(path).suffix:
        path += next((suffix for name, suffix in _INTERPRETERS.items() if name in first), "")
    rest = text.removeprefix(first)
    if language_of(path):
        return first + "".join(part for _, part in without_comments(rest, path))
    return first + _by_lexer(rest, path)


def _by_lexer(text: str, path: str) -> str:
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment

    if not (lexer := find_lexer_class_for_filename(path)):
        return text
    return "".join(
        "\n" * part.count("\n") if token in Comment and not token[-1].startswith("Preproc") else part
        for token, part in lexer(stripnl=False, ensurenl=False).get_tokens(text)
    )
