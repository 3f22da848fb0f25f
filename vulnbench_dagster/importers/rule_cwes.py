"""The CWE that a rule stands for, for tools whose reports may name none.

The rules are those that OWASP-Benchmark/BenchmarkUtils maps to a security class, and a few more.
"""

_RULES: dict[str, dict[int, str]] = {
    "burp": {
        22: "1049344, 1051392",
        78: "1048832",
        79: "2097408, 2097920, 2097936",
        89: "1049088",
        90: "1049856",
        200: "6291968, 6292736",
        352: "2098944",
        525: "7340288",
        611: "1049600",
        614: "5243392",
        643: "1050112, 1050368",
        918: "3146240",
        1004: "5244416",
        1021: "5245344",
    },
    "contrast": {
        22: "path-traversal, PathTraversalRule",
        78: "cmd-injection, unsafe-code-execution, CommandInjectionRule",
        79: "reflected-xss, CrossSiteScriptingRule",
        89: "sql-injection, nosql-injection, SqlInjectionRule",
        90: "ldap-injection, LdapInjectionRule",
        94: "CodeInjectionRule",
        113: "header-injection, HttpSplittingRule",
        117: "log-injection",
        327: "crypto-bad-ciphers, WeakEncryptionRule",
        328: "crypto-bad-mac, WeakCryptographicHashRule",
        330: "crypto-weak-randomness, InsecureRandomnessRule",
        352: "CrossSiteRequestForgeryRule",
        470: "reflection-injection, UnsafeReflection",
        501: "trust-boundary-violation, TrustBoundaryViolationRule",
        502: "CodeInjectionWithDeserializationRule",
        564: "hql-injection",
        601: "unvalidated-redirect, OpenRedirectRule",
        611: "xxe",
        614: "cookie-flags-missing, UnsafeCookieRule",
        643: "xpath-injection, XPathInjectionRule",
        798: "HardcodedUsernamePassword",
        918: "ServerSideRequestForgeryRule",
    },
    "fortify": {
        22: "Path Manipulation",
        78: "Command Injection",
        79: "Cross-Site Scripting",
        89: "SQL Injection",
        90: "LDAP Injection",
        95: "Dynamic Code Evaluation",
        113: "Header Manipulation",
        209: "System Information Leak",
        284: "Access Control",
        327: "Weak Encryption",
        328: "Weak Cryptographic Hash",
        330: "Insecure Randomness",
        352: "Cross-Site Request Forgery",
        359: "Privacy Violation",
        470: "Unsafe Reflection",
        501: "Trust Boundary Violation",
        611: "XML External Entity Injection",
        614: "Cookie Security: Cookie not Sent Over SSL",
        643: "XPath Injection",
    },
    "sonarqube": {
        22: "S2083",
        78: "S2076",
        79: "S5131",
        89: "S2077, S3649",
        90: "S2078",
        259: "S2068",
        327: "S2257, S2278, S5542, S5547",
        328: "S2070, S4790",
        330: "S2245",
        352: "S4502",
        489: "S4507",
        521: "S2115",
        611: "S2755, S4435",
        614: "S2092",
        643: "S2091",
        780: "S2277",
        918: "S5144",
        1004: "S3330",
    },
    "spotbugs": {
        22: "SECPTI, SECPTO",
        78: "SECCI",
        79: "SECXRW, SECXSS1, SECXSS2",
        89: "SECSQLIJDBC, SECSQLIJDO, SECSQLIJPA, SECSQLISPRJDBC",
        90: "SECLDAPI",
        235: "SECHPP",
        327: "SECDU, CIPINT, PADORA",
        328: "SECWMD",
        329: "STAIV",
        330: "SECPR",
        564: "SECSQLIHIB",
        611: "SECXXEDOC, SECXXEREAD, SECXXESAX",
        614: "SECIC",
        643: "SECXPI",
    },
}
_CWES = {
    (tool, rule): cwe
    for tool, table in _RULES.items()
    for cwe, rules in table.items()
    for rule in rules.split(", ")
}


def cwe_of_rule(tool: str, rule: str | None) -> tuple[int, ...]:
    """Also finds `java:S2077`, `OPT.JAVA.SEC_JAVA.SqlInjectionRule` and `SQL Injection: Hibernate`."""
    name = rule or ""
    spellings = (name, name.rpartition(":")[2], name.rpartition(".")[2], name.partition(": ")[0])
    return next(((_CWES[tool, each],) for each in spellings if (tool, each) in _CWES), ())
