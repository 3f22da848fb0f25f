"""How the OWASP Benchmark's own scorer reads each tool's findings.

The facts are those of OWASP-Benchmark/BenchmarkUtils at e090ef0, for the classes that its suites have.
"""

import re
from functools import cache

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule

_REPLACED: dict[str, dict[int, int]] = {
    "bearer": {326: 327, 327: 328},
    "checkmarx": {15: 78, 77: 78, 23: 22, 36: 22, 338: 330},
    "codeql": {94: 78, 335: 330},
    "coverity": {23: 22, 36: 22, 94: 643},
    "njsscan": {23: 22, 943: 89},
    "opentaint": {319: 614},
    "pt-ai": {73: 22, 91: 643},
    "semgrep": {23: 22, 35: 22, 80: 79, 326: 327, 329: 327, 696: 327, 338: 330},
    "snyk": {916: 328, 23: 22},
    "spotbugs": {23: 22, 36: 22, 326: 327},
    "veracode": {73: 22, 80: 79, 91: 643, 331: 330},
    "zap": {264: 284},
}
_ONE_CWE_FOR_CIPHERS_AND_HASHES = ("appscan", "codeql", "veracode")
# For these the rule alone decides, and one that is not in their table counts for nothing.
_BY_RULE = ("burp", "contrast", "fortify", "sonarqube")
_NOT_COUNTED: dict[str, tuple[str, ...]] = {
    "checkmarx": (
        *("Blind_SQL_Injections", "Dynamic_SQL_Queries", "Heuristic_2nd_Order_SQL_Injection"),
        *("Heuristic_SQL_Injection", "Improper_Build_Of_Sql_Mapping", "Potential_SQL_Injection"),
        *("Second_Order_SQL_Injection", "SQL_Injection_Evasion_Attack", "Client_Side_Injection"),
        *("CGI_Reflected_XSS_All_Clients", "CGI_Stored_XSS", "GWT_DOM_XSS", "GWT_Reflected_XSS"),
        *("Heuristic_CGI_Stored_XSS", "Heuristic_Stored_XSS", "Potential_GWT_Reflected_XSS"),
        *("Potential_I_Reflected_XSS_All_Clients", "Potential_IO_Reflected_XSS_All_Clients"),
        *("Potential_Stored_XSS", "Potential_UTF7_XSS", "Stored_XSS", "Suspected_XSS", "UTF7_XSS"),
        *("Stored_Command_Injection", "Unprotected_Cookie"),
    ),
    "fortify": (
        "Cross-Site Scripting: Poor Validation",
        "Weak Encryption: Inadequate RSA Padding",
        "Weak Encryption: Insecure Mode of Operation",
        "Weak Encryption: Missing Required Step",
    ),
    "wapiti": ("HTML Injection", "Stored HTML Injection"),
}
_OTHER_NAMES = {
    # Opengrep has no reader there. Its JSON is Semgrep's, and is read as that.
    "opengrep": "semgrep",
    "findbugs": "spotbugs",
    "findsecbugs": "spotbugs",
    "nodejsscan": "njsscan",
    "positive-technologies": "pt-ai",
    "sonar": "sonarqube",
}
_MAKERS = {*_REPLACED, *_ONE_CWE_FOR_CIPHERS_AND_HASHES, *_BY_RULE, *_NOT_COUNTED, *_OTHER_NAMES}
DECIDING_TITLES = frozenset(name for names in _NOT_COUNTED.values() for name in names)
"""A finding that loses one of these would score otherwise."""


def official_cwe(finding: Finding) -> int | None:
    """The CWE that the scorer takes from a finding, before `officially_fits`. None if it takes none."""
    maker = _maker(finding.tool)
    if not {finding.rule_id, finding.title}.isdisjoint(_NOT_COUNTED.get(maker, ())):
        return None
    if maker == "spotbugs" and finding.vuln_class:  # its category is not security
        return None
    if finding.rule_id == "Obsolete: Deprecated by ESAPI" and maker == "fortify":
        return 330 if (finding.evidence or "").startswith(("random()", "next")) else None
    if maker in _BY_RULE and finding.rule_id:
        return next(iter(cwe_of_rule(maker, finding.rule_id)), None)
    return finding.cwe


@cache
def officially_fits(tool: str | None, reported: int, expected: int) -> bool:
    maker = _maker(tool)
    cwe = _REPLACED.get(maker, {}).get(reported, reported)
    is_weak_algorithm = (cwe, expected) == (327, 328) and maker in _ONE_CWE_FOR_CIPHERS_AND_HASHES
    return cwe == expected or (cwe, expected) == (89, 564) or is_weak_algorithm


@cache
def _maker(tool: str | None) -> str:
    """The first known name that starts a word of the tool's."""
    found = re.search(rf"(?<![a-z])({'|'.join(sorted(_MAKERS, reverse=True))})", tool or "")
    return _OTHER_NAMES.get(found[1], found[1]) if found else ""
