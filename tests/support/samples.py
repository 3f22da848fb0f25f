"""One small report in each importer's format, and one small label file in each label format.

The reports all say that a/x.py, the route /find or the contract Bank holds one bug, and so do the labels.
"""

from tests.support.audits import project
from tests.support.company_reports import COMPANY_REPORTS
from tests.support.contracts import case
from tests.support.imports import realvuln_entry, realvuln_labels, semgrep_report

_ZAP_ALERT = {"name": "SQL injection", "riskcode": "3", "confidence": "2", "cweid": "89"}
_ZAP_PLACE = {"uri": "http://shop/find?q=1", "method": "GET", "param": "q"}
_CONTRACT = {"type": "contract", "name": "Bank"}

REPORTS = {
    **COMPANY_REPORTS,
    "bandit": {
        "errors": [{"filename": "a/old.py", "reason": "syntax error"}],
        "metrics": {"_totals": {"nosec": 1}, "a/x.py": {}},
        "results": [
            {
                "filename": "a/x.py",
                "line_number": 20,
                "line_range": [20, 21],
                "issue_cwe": {"id": 89},
                "issue_severity": "HIGH",
                "issue_text": "tainted",
                "test_id": "B608",
            }
        ],
    },
    "csv": "file,line,cwe,message\na/x.py,20,89,Café query\nb/y.py,1200,79,Unescaped name\nc.py,7,22,Path\n",
    "litmus": {
        "tool": "mine",
        "tool_version": "1",
        "findings": [
            {
                "case_id": "case001",
                "contract": "Bank",
                "function": "pay",
                "lines": [10, 12],
                "vuln_class": "reentrancy",
            }
        ],
    },
    "llm-vulnbench": [
        {
            "vuln_class": 89,
            "location": {"kind": "source", "file": "a/x.py", "line": 20, "test_case": None},
            "source_condition": "B3",
            "confidence": 0.8,
            "verdict": "confirmed",
            "message": "tainted",
            "extra": {"risk": "High"},
        }
    ],
    "no-findings": {"version": "1", "results": []},
    "sarif": {
        "version": "2.1.0",
        "runs": [
            {
                "tool": {
                    "driver": {
                        "name": "Mine",
                        "version": "1",
                        "rules": [{"id": "r", "properties": {"tags": ["CWE-89"], "security-severity": "8"}}],
                    }
                },
                "invocations": [{"executionSuccessful": True}],
                "results": [
                    {
                        "ruleId": "r",
                        "ruleIndex": 0,
                        "message": {"text": "tainted"},
                        "locations": [
                            {
                                "physicalLocation": {
                                    "artifactLocation": {"uri": "a/x.py"},
                                    "region": {"startLine": 20},
                                }
                            }
                        ],
                    }
                ],
            }
        ],
    },
    "scabench": {
        "project": "vault",
        "files_analyzed": 1,
        "findings": [{"title": "bug 1", "description": "Its cause.", "severity": "high", "confidence": 0.9}],
    },
    "semgrep": semgrep_report(
        ("a/x.py", 20, 89),
        errors=[{"level": "warn", "type": ["PartialParsing", []], "path": "a/old.py", "message": "odd"}],
        paths={"scanned": ["a/x.py"]},
    ),
    "slither": {
        "success": True,
        "results": {
            "detectors": [
                {
                    "check": "reentrancy-eth",
                    "impact": "High",
                    "description": "calls out",
                    "elements": [
                        {
                            "type": "function",
                            "name": "pay",
                            "source_mapping": {"filename_relative": "src/Bank.sol", "lines": [10, 11]},
                            "type_specific_fields": {"parent": _CONTRACT},
                        }
                    ],
                }
            ]
        },
    },
    "vulnbench-scan": {
        "vulnbench_scan": {
            "tool": "semgrep",
            "findings": [{"file": "a/x.py", "line": 20, "cwes": [89], "confidence": 0.5}],
            "problems": [{"unit": "a/old.py", "status": "failed", "reason": "timed out"}],
            "suppressed": 1,
        }
    },
    "wapiti": {
        "classifications": {"SQL Injection": {"ref": {"CWE-89: Improper Neutralization": "link"}}},
        "vulnerabilities": {
            "SQL Injection": [{"method": "GET", "path": "/find", "parameter": "q", "level": 4}]
        },
        "infos": {"target": "http://shop/", "version": "Wapiti 3.2", "crawled_pages_nbr": 2},
    },
    "zap-alerts": {"alerts": [_ZAP_ALERT | _ZAP_PLACE | {"pluginId": "40018"}]},
    "zap-json": {"@version": "2.16", "site": [{"alerts": [_ZAP_ALERT | {"instances": [_ZAP_PLACE]}]}]},
    "zap-xml": """<?xml version="1.0"?>
<OWASPZAPReport version="2.16">
  <site name="http://shop"><alerts><alertitem>
    <alert>SQL injection</alert><riskcode>3</riskcode><confidence>2</confidence><cweid>89</cweid>
    <count>1</count>
    <instances><instance>
      <uri>http://shop/find?q=1</uri><method>GET</method><param>q</param>
    </instance></instances>
  </alertitem></alerts></site>
</OWASPZAPReport>
""",
}

# By file name. The format's name stands before the first dot.
LABELS = {
    "litmus.json": case(),
    "owasp.csv": "# test name, category, real vulnerability, cwe\nx,sqli,true,89\ny,xss,false,79\n",
    "realvuln.json": realvuln_labels(
        realvuln_entry(acceptable_locations=[{"file": "a/z.py", "start_line": 3}]),
        realvuln_entry("v2", "b/y.py", real=False),
    ),
    "scabench.json": [project("vault")],
    "sheet.toml": '[[label]]\nid = "v1"\ncwes = [89]\nlocation = "a/x.py:20"\nalso = ["a/z.py:3-4"]\n',
    "smartbugs.json": [
        {"path": "src/Bank.sol", "vulnerabilities": [{"lines": [10], "category": "reentrancy"}]}
    ],
    "verdicts.jsonl": '{"vulnbench_verdicts": 1}\n{"id": "v1", "verdict": "real", "place": "a/x.py", '
    '"bug": {"line": 20, "kind": "CWE-89", "anchor": "a525c36893"}, '
    '"by": "kim", "at": "2026-01-01T00:00Z"}\n',
    "vuln-list.csv": "cwe,location,vulnerable\n89,a/x.py:20,true\n89,GET /find [q],true\n79,b/y.py:7,false\n",
    "vuln-list.json": [{"cwe": 89, "location": "a/x.py:20"}, {"cwe": 89, "location": "GET /find [q]"}],
}
