"""The OWASP Benchmark's own corrections to the CWEs that some tools report."""

from functools import cache

_REPLACED: dict[str, dict[int, int]] = {
    "semgrep": {23: 22, 35: 22, 80: 79, 326: 327, 329: 327, 696: 327, 338: 330},
    "codeql": {94: 78, 335: 330},
    "snyk": {916: 328, 23: 22},
    "zap": {264: 284},
}
# (tool, reported, expected); an empty name stands for any tool.
_ALSO_ACCEPTED = {("codeql", 327, 328), ("", 89, 564)}


@cache
def officially_fits(tool: str | None, reported: int, expected: int) -> bool:
    maker = next((name for name in _REPLACED if name in (tool or "")), "")
    cwe = _REPLACED.get(maker, {}).get(reported, reported)
    return cwe == expected or bool({(maker, cwe, expected), ("", cwe, expected)} & _ALSO_ACCEPTED)
