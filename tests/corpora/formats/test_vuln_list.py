import pytest

from tests.support.contracts import truth_of
from tests.support.imports import saved
from vulnbench_dagster.core.errors import BadInput

CLEAN = "cwe,location,vulnerable\n89,a/x.py:20,true\n79,GET /find [q],false\n"
PLACE = ("file", "line", "end_line", "method", "url", "parameter")


@pytest.fixture
def read(tmp_path):
    return lambda content: truth_of(saved(tmp_path / "labels.txt", content))


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("a/x.py:20", {"file": "a/x.py", "line": 20}),
        ("a/x.py:20:7", {"file": "a/x.py", "line": 20}),
        ("C:\\a\\x.py: 20 - 24", {"file": "a/x.py", "line": 20, "end_line": 24}),
        ("a/my file.py", {"file": "a/my file.py"}),
        ("post /a/b [q]", {"method": "POST", "url": "/a/b", "parameter": "q"}),
        ("GET /users/:id", {"method": "GET", "url": "/users/:id"}),
        ("* /a [*]", {"url": "/a"}),
        ("http://shop:8080/a", {"url": "http://shop:8080/a"}),
    ],
)
def test_a_location_is_parsed_into_its_parts(read, location, expected):
    [label] = read([{"cwe": 89, "location": location}]).labels
    assert {name: value for name in PLACE if (value := getattr(label, name))} == expected


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace("true", "TRUE").replace("89", "CWE-89"),
        "Our labels,,\n\n" + CLEAN.replace("\n79", "\n,,\n\n79"),
        CLEAN + "89,a/x.py:20,yes\n",
        CLEAN.replace("\n", ",\n"),
        "id,category,vulnerable,cwe,location\n,,true,89,a/x.py:20\n,,false,79,GET /find [q]\n",
        [
            {"cwe": "CWE-79", "location": "GET /find [q]", "vulnerable": False},
            {"cwe": [89], "location": "a/x.py:20"},
        ],
    ],
)
def test_however_they_are_saved_they_are_the_same_labels(read, content):
    assert read(content).hash == read(CLEAN).hash


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "89,a/x.py:20,false\n", "line 4 contradicts line 2"),
        (CLEAN + "injection,b.py:1,true\n", "line 4: 'injection' is not a CWE"),
        (CLEAN + "89,the login page,true\n", "line 4: 'the login page' is not a location"),
        (CLEAN + "89,b.py:9-3,true\n", "line 4: 'b.py:9-3' ends before it starts"),
        (CLEAN + "89,b.py:1,maybe\n", "line 4: 'maybe' is neither true nor false"),
        ([{"cwe": 89, "location": "b.py:1"}, {"location": "b.py:2"}], "entry 2: it names no CWE"),
        ("cwe,location\n", "holds no labels"),
        ("\n", "is empty"),
        ("```json\n[]\n```", "It starts with '```json'"),
    ],
)
def test_a_bad_row_is_named(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)
