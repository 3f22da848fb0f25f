"""One small report of each scanner that companies run. Each says that a/x.py:20 or /find [q] holds CWE-89."""

_CHECKMARX_NODES = [{"fileName": "/a/in.py", "line": 3}, {"fileName": "/a/x.py", "line": 20}]
_CWE_LINKS = '<a href="https://cwe.mitre.org/data/definitions/89.html">CWE-89</a>'

COMPANY_REPORTS = {
    "bearer": {
        "source": "Bearer",
        "version": "1.51.1",
        "findings": [{"id": "sql", "cwe_ids": ["89"], "filename": "a/x.py", "line_number": 20}],
        "errors": [{"filename": "a/old.py", "error": "failed to scan file"}],
    },
    "burp-graphql": {
        "Issues": [
            {
                "issue_type": {"name": "SQL injection", "vulnerability_classifications_html": _CWE_LINKS},
                "origin": "http://shop",
                "path": "/find",
                "severity": "high",
            }
        ]
    },
    "burp-json": {
        "scan_status": "succeeded",
        "issue_events": [
            {
                "type": "issue_found",
                "issue": {
                    "type_index": 1049088,
                    "serial_number": "1",
                    "origin": "http://shop",
                    "path": "/find",
                    "caption": "/find [q parameter]",
                    "severity": "high",
                    "evidence": [{"request_response": {"request": [{"data": "R0VUIC9maW5kIEhUVFA="}]}}],
                },
            }
        ],
    },
    "burp-xml": f"""<?xml version="1.0"?>
<!DOCTYPE issues [<!ELEMENT issues (issue*)>]>
<issues burpVersion="2025.1"><issue>
  <type>1</type><name>SQL injection</name><host>http://shop</host><path>/find</path>
  <location>/find [q parameter]</location><severity>High</severity><confidence>Firm</confidence>
  <vulnerabilityClassifications><![CDATA[{_CWE_LINKS}]]></vulnerabilityClassifications>
  <requestresponse><request method="GET"/></requestresponse>
</issue></issues>
""",
    "checkmarx-json": {
        "totalCount": 1,
        "results": [
            {
                "type": "sast",
                "similarityId": "1",
                "state": "TO_VERIFY",
                "severity": "HIGH",
                "data": {"queryName": "SQL_Injection", "nodes": _CHECKMARX_NODES},
                "vulnerabilityDetails": {"cweId": 89},
            }
        ],
    },
    "checkmarx-xml": """<CxXMLResults CheckmarxVersion="9.4" FilesScanned="2">
<Query name="SQL_Injection" cweId="89" Severity="High">
  <Result FileName="a/in.py" Line="3" FalsePositive="False" state="0"><Path>
    <PathNode><FileName>a/in.py</FileName><Line>3</Line></PathNode>
    <PathNode><FileName>a/x.py</FileName><Line>20</Line></PathNode>
  </Path></Result>
</Query></CxXMLResults>
""",
    "coverity": {
        "type": "Coverity issues",
        "error": None,
        "issues": [
            {
                "checkerName": "SQLI",
                "mainEventFilePathname": "/build/a/x.py",
                "mainEventLineNumber": 20,
                "checkerProperties": {"cweCategory": "89", "impact": "High"},
                "stateOnServer": {"triage": {"classification": "Bug"}},
            }
        ],
    },
    "coverity-view": {
        "viewContentsV1": {
            "totalRows": 1,
            "rows": [{"displayFile": "/a/x.py", "lineNumber": "20", "cwe": 89, "classification": "Bug"}],
        }
    },
    "fortify": """<FVDL xmlns="xmlns://www.fortifysoftware.com/schema/fvdl"><Vulnerabilities><Vulnerability>
  <ClassInfo><ClassID>C</ClassID><Type>Query Building</Type></ClassInfo>
  <InstanceInfo><InstanceID>I</InstanceID><InstanceSeverity>4.0</InstanceSeverity></InstanceInfo>
  <AnalysisInfo><Unified><Trace><Primary>
    <Entry><Node><SourceLocation path="a/in.py" line="3"/></Node></Entry>
    <Entry><NodeRef id="0"/></Entry>
  </Primary></Trace></Unified></AnalysisInfo>
</Vulnerability></Vulnerabilities>
<UnifiedNodePool><Node id="0"><SourceLocation path="a/x.py" line="20"/></Node></UnifiedNodePool>
<EngineData><RuleInfo><Rule id="C">
  <MetaInfo><Group name="altcategoryCWE">CWE ID 89</Group></MetaInfo>
</Rule></RuleInfo></EngineData></FVDL>
""",
    "gitlab": {
        "scan": {"type": "sast", "status": "success", "scanner": {"version": "1"}},
        "vulnerabilities": [
            {
                "location": {"file": "a/x.py", "start_line": 20, "method": "find"},
                "identifiers": [{"type": "cwe", "name": "CWE-89", "value": "sql"}],
                "flags": [],
            }
        ],
    },
    "gosec": {
        "Golang errors": {},
        "Issues": [
            {"rule_id": "G201", "cwe": {"id": "89"}, "file": "/src/a/x.py", "line": "20-22", "nosec": False}
        ],
        "Stats": {"files": 1},
    },
    "pmd": """<pmd version="7"><file name="a/x.py">
<violation beginline="20" rule="Unused" priority="3">Never read</violation></file></pmd>
""",
    "sonarqube": {
        "paging": {"total": 1},
        "issues": [
            {
                "key": "k",
                "rule": "pythonsecurity:S3649",
                "component": "org:shop:a/x.py",
                "project": "org:shop",
                "line": 20,
                "status": "OPEN",
                "tags": ["cwe", "sql"],
            }
        ],
    },
    "spotbugs": """<BugCollection version="4.8">
<BugInstance type="SQL_INJECTION_JDBC" abbrev="SECSQLIJDBC" category="SECURITY" priority="2">
  <Class classname="a.X"><SourceLine sourcepath="a/x.py" start="1" end="90"/></Class>
  <SourceLine sourcepath="a/x.py" start="20" end="20"/><SourceLine sourcepath="a/in.py" start="3"/>
</BugInstance><Errors/></BugCollection>
""",
    "veracode-json": {
        "page": {"total_elements": 1},
        "_embedded": {
            "findings": [
                {
                    "scan_type": "STATIC",
                    "finding_status": {"status": "OPEN", "resolution_status": "NONE"},
                    "finding_details": {"cwe": {"id": 89}, "file_path": "a/x.py", "file_line_number": 20},
                }
            ]
        },
    },
    "veracode-xml": """<detailedreport xmlns="https://www.veracode.com/schema/reports/export/1.0">
<severity level="4"><category><cwe cweid="89"><staticflaws>
  <flaw severity="4" cweid="89" sourcefilepath="a/" sourcefile="x.py" line="20" mitigation_status="none"/>
</staticflaws></cwe></category></severity></detailedreport>
""",
    "wapiti-xml": """<report type="security"><report_infos>
  <info name="generatorName">wapiti</info><info name="target">http://shop/</info>
</report_infos><vulnerabilities><vulnerability name="SQL Injection">
  <references><reference><title>CWE-89: Improper Neutralization</title></reference></references>
  <entries><entry><method>GET</method><path>/find</path><level>4</level><parameter>q</parameter></entry></entries>
</vulnerability></vulnerabilities></report>
""",
}
