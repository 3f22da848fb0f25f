"""What a file's code does with its strings, which limits how they may be changed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from vulnbench_dagster.analysis.blinding.vocabulary import is_verdict

_Q = "[\"']"
_OPTION = re.compile(
    rf"[\w\])]\[\s*{_Q}(\w+){_Q}\s*\]|{_Q}(\w+){_Q}\s*=>|[{{,]\s*{_Q}(\w+){_Q}\s*:"
    rf"|(?:[(,]\s*\w+\s*=|[{{,]\s*{_Q}?\w+{_Q}?\s*:)\s*{_Q}(\w+){_Q}"
)
_SOUGHT = re.compile(
    rf"{_Q}([\w ]+){_Q}\s+(?:not\s+)?in\b"
    rf"|\.(?:contains|includes|(?:starts|ends)_?with|(?:last)?index(?:of)?|r?find)\(\s*{_Q}([\w ]+){_Q}",
    re.IGNORECASE,
)
# A template's filter or variable, a member of a library, or an attribute of a cookie.
_SYNTAX_BEFORE = re.compile(r"(\|\s*|\w\.|;\s*|\{[{%][^}]*)\Z")
_SYNTAX_AFTER = re.compile(r"\(|=|\.\w")
_IN_SENTENCE = re.compile(r"(?<=[a-z] )[a-z]+ [a-z]")
_CONTEXT = 200


@dataclass(frozen=True)
class Literals:
    meaningful: frozenset[str] = frozenset()
    """Words that a library may read: keys, options, and its own names."""
    sought: tuple[str, ...] = ()
    """Strings that the code looks for in other strings."""

    def gives_verdict(self, found: re.Match[str]) -> bool:
        """Whether a word of a string says safe or unsafe, and means nothing to a program."""
        word, text, start = found[0], found.string, found.start()
        # `unsafe-inline` and `COOKIE_SECURE` are the forms of protocols and settings.
        if not is_verdict(word) or word in self.meaningful or "-" in word or (word.isupper() and "_" in word):
            return False
        if _SYNTAX_BEFORE.search(text, max(0, start - _CONTEXT), start) or _SYNTAX_AFTER.match(
            text, found.end()
        ):
            return False
        if word.lower() == "secure":  # alone, it is a cookie's attribute
            return bool(_IN_SENTENCE.match(text, start))
        return word.lower() not in ("good", "bad")  # the words of everyday messages

    def hidden(self, text: str, alias: Callable[[str], str], shown: Callable[[str], str]) -> str:
        """The alias of a text. What the code looks for in it stays in it, so the same branch is taken."""
        inside = [re.escape(each) for each in self.sought if each in text and each != text]
        if not inside:
            return alias(text)
        parts = re.split(f"({'|'.join(inside)})", text)
        return "".join(
            shown(part) if index % 2 else re.sub(r"[^\W_](.*[^\W_])?", lambda rest: alias(rest[0]), part)
            for index, part in enumerate(parts)
        )


def literals_of(source: str, library_names: frozenset[str]) -> Literals:
    options = {word for groups in _OPTION.findall(source) for word in groups if word}
    sought = {word for groups in _SOUGHT.findall(source) for word in groups if word.strip()}
    return Literals(library_names | options, tuple(sorted(sought, key=lambda word: (-len(word), word))))
