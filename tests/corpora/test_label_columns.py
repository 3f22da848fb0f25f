"""No column that changes a label's meaning is dropped."""

import pytest

from tests.support.contracts import truth_of
from tests.support.imports import saved
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families import families

CLEAN = "cwe,location,vulnerable\n89,app/db.py:38-42,true\n79,app/pages.py:7,false\n"
REALVULN = {"id": "a", "is_vulnerable": True, "file": "app/db.py", "primary_cwe": "CWE-89"}


@pytest.fixture
def read(tmp_path):
    return lambda content: truth_of(saved(tmp_path / "labels.txt", content))


@pytest.mark.parametrize(
    ("content", "tp_fp_fn_tn"),
    [
        ("cwe,location,is_vulnerable\n89,app/db.py:40,true\n79,app/pages.py:7,false\n", (1, 0, 0, 1)),
        ("cwe,location,line\n89,app/db.py,400\n", (0, 1, 1, 0)),
        ("file,line,cwe\napp/db.py,40,89\n", (1, 0, 0, 0)),
        ("cwe,location\n89,app/db.py#L38-L42\n", (1, 0, 0, 0)),
        ("cwe,acceptable CWEs,file,line\n564,89; 943,app/db.py,40\n", (1, 0, 0, 0)),
        ("cwe,location,also\n89,app/views.py:3,app/a.py:1; app/db.py:40\n", (1, 0, 0, 0)),
        ([{"cwe": 89, "location": "app/db.py", "line": 400}], (0, 1, 1, 0)),
        ({"findings": [REALVULN | {"location": {"line": 400}}]}, (0, 1, 1, 0)),
    ],
)
def test_a_finding_on_line_40_is_scored_by_all_that_the_labels_say(read, content, tp_fp_fn_tn):
    family = families()["located"]()
    task = Task(read(content), [Finding(file="app/db.py", line=40, cwes=(89,))], family.policies[0])
    metrics = family.score(task).metrics
    assert tuple(metrics[name] or 0 for name in ("tp", "fp", "fn", "tn")) == tp_fp_fn_tn


@pytest.mark.parametrize(
    "content",
    [
        "file,line,vulnerable,cwe\napp/db.py,38-42,1,89\napp/pages.py,7,0,79\n",
        "Path;Start line;End line;CWE ID;False positive\napp/db.py;38;42;89;\napp/pages.py;7.0;;79;yes\n",
        "file,cwe,verdict\napp/db.py:38-42,89,real\napp/pages.py:7,79,false\n",
        "cwe,location,vulnerable\n89,app/db.py:38-42,\n79,app/pages.py:7,no\n",
        ",cwe,location,safe,owner,cvss,note: checked\n"
        "0,89,app/db.py:38-42,n,Al,9,yes\n1,79,app/pages.py:7,y,,6,no\n",
        [
            {"CWEs": [89], "path": "app/db.py", "startLine": 38, "endLine": 42},
            {"CWEs": [79], "path": "app/pages.py", "startLine": 7, "is_vulnerable": False},
        ],
    ],
)
def test_other_columns_give_the_same_labels(read, content):
    assert read(content).hash == read(CLEAN).hash


def test_a_route_may_be_in_a_reports_columns(read):
    assert (
        read("url,method,param,cwe\n/find,get,q,89\n").hash == read("cwe,location\n89,GET /find [q]\n").hash
    )


@pytest.mark.parametrize(
    "place",
    [
        "app/db.py#L38-L42",
        "app/db.py#L38C5-L42C9",
        "app/db.py#38-42",
        "app/db.py:L38\u2013L42",
        "app/db.py:38:5-42:9",
        "app/db.py(38-42)",
        "app/db.py (lines 38 to 42)",
        "/app/db.py#L38-L42",
        "https://github.com/shop/shop/blob/1f2e3d4/app/db.py?plain=1#L38-L42",
        "https://gitlab.com/group/team/shop/-/blob/main/app/db.py#L38-42",
        "https://bitbucket.org/shop/shop/src/main/app/db.py#lines-38:42",
    ],
)
def test_a_place_may_be_spelt_as_tools_and_code_hosts_do(read, place):
    assert read(CLEAN.replace("app/db.py:38-42", place)).hash == read(CLEAN).hash


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "cwe,location,status\n89,a.py:1,open\n89,a.py:50,False-Positive\n",
            "'status' is not read.*real bug",
        ),
        ("cwe,location,echt\n89,a.py:1,1\n89,a.py:50,0\n", "'echt' is not read.*real bug"),
        ("cwe,location,vulnerable,is_vulnerable\n89,a.py:1,true,false\n", "'is_vulnerable' is not read"),
        ("cwe,location,\n89,a.py:1,false\n", "a column with no heading"),
        ("cwe,location,Zeile\n89,a.py,400\n", "'Zeile' is not read.*where a label is"),
        ("cwe,location,sink\n89,a.py:1,b.py:9\n", "'sink' is not read.*where a label is"),
        ("cwe,location,second\n89,a.py:1,CWE-564\n", "'second' is not read.*which CWEs"),
        ([{"cwe": 89, "location": "a.py:1", "vulnarable": False}], "'vulnarable' is not read"),
        ("cwe,location,line\n89,a.py:40,400\n", "line 2: it gives the line as both 40 and 400"),
        ("cwe,location,line\n89,GET /a,40\n", "line 2: it has the line 40 and no file"),
        ("cwe,file,line,end_line\n89,a.py,40,4\n", "line 2: it ends before it starts"),
        ("cwe,location,vulnerable,safe\n89,a.py:1,true,true\n", "line 2: its columns disagree"),
        ("cwe,location,vulnerable\n89,a.py:1,yes\n89,a.py:50,\n", "line 3: it does not say whether"),
        ("cwe,location,vulnerable\n89,a.py:1,\n", "line 2: it does not say whether"),
        ("cwe,location,verdict\n89,a.py:1,unsure\n", "'unsure' is neither real nor false"),
        ("test name,category,real,cwe,skip\nT1,sqli,true,89,yes\n", "'skip' is not read"),
        ("test name,category,not vulnerable,cwe\nT1,sqli,true,89\n", "must say which cases are vulnerable"),
        ({"findings": [REALVULN | {"line": 400}]}, "'line' is not read"),
        ({"findings": [REALVULN | {"acceptable_cwe": ["CWE-564"]}]}, "'acceptable_cwe' is not read"),
    ],
)
def test_what_cannot_be_read_with_certainty_is_refused_by_name(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)
