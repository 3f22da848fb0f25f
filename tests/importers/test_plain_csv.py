import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import read_report

CLEAN = 'file,line,cwe,message\na/x.py,12,89,"joins, then runs"\nb/x.py,,79,\n'


@pytest.fixture
def read(tmp_path):
    def read_bytes(text):
        (tmp_path / "report.csv").write_bytes(text.encode())
        return read_report(tmp_path / "report.csv").findings

    return read_bytes


def test_a_clean_table(read):
    assert [(f.file, f.line, f.cwes, f.message) for f in read(CLEAN)] == [
        ("a/x.py", 12, (89,), "joins, then runs"),
        ("b/x.py", None, (79,), ""),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Findings, March\n\n" + CLEAN + ",,,\n\n",
        "sep=;\nFile;Line;CWE;Message\na/x.py;12;CWE-89;joins, then runs\n;;;\nb/x.py;;CWE-79: XSS;\n",
        "CWE ID\tPath\tStart line\tDescription\n89.0\t a/x.py \t12.0\tjoins, then runs\n79\tb/x.py\n",
    ],
)
def test_as_a_spreadsheet_saves_it(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("file", "a/x.py:38-42"),
        ("file", "a/x.py#L38-L42"),
        ("file,line", "a/x.py:38,38-42"),
        ("file,Line Start,Line End", "a/x.py,38,42"),
        ("file,location", "a/x.py,38-42"),
        ("file,location", "a/x.py,x.py:38-42"),
        ("file,location,lines", "a/x.py,in login(),38-42"),
    ],
)
def test_a_line_is_read_wherever_the_row_gives_it(read, headings, cells):
    (finding,) = read(f"cwe,{headings}\n89,{cells}\n")
    assert (finding.file, finding.line, finding.end_line) == ("a/x.py", 38, 42)


def test_a_header_alone_is_a_report_with_no_findings(read):
    assert read("file,line,cwe,message\n") == []


def test_several_cwes_or_none(read):
    findings = read('file,cwe\nx,"CWE-89 (SQL), CWE-564"\nx,[22|23]\nx,\n')
    assert [each.cwes for each in findings] == [(89, 564), (22, 23), ()]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("x.py,twelve,89,m\n", "'twelve' is not a line number"),
        ("x.py,-3,89,m\n", "not a line number"),
        ("x.py,1,sqli,m\n", "'sqli' is not a CWE"),
        (",1,89,m\n", "names no file"),
        ("x.py,1\n", "ends before its CWE"),
        ("x.py,1,89,one,two\n", "more cells"),
        ('x.py,1,89,"half a mess', "cut off"),
        ("x.py,1,8", "cut off"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, row, cause):
    with pytest.raises(BadInput, match=f"line 5: .*{cause}"):
        read("A title\n" + CLEAN + row)


@pytest.mark.parametrize(
    ("heading", "dismissed", "kept"),
    [
        ("Muted", "TRUE", "FALSE"),
        ("is_false_positive", "yes", ""),
        ("false_p", "1", "0"),
        ("Status", "False Positive", "Open"),
        ("Triage State", "muted", "not a false positive"),
        ("Status", "Not an Issue", "Exploitable"),
        ("is_vulnerable", "false", "true"),
        ("verdict", "false_positive", "candidate"),
    ],
)
def test_a_row_that_is_marked_muted_or_false_positive_is_no_alarm(tmp_path, heading, dismissed, kept):
    text = f"file,line,cwe,{heading}\na.py,1,89,{dismissed}\nb.py,2,89,{kept}\n"
    (tmp_path / "report.csv").write_text(text)
    report = read_report(tmp_path / "report.csv")
    assert ([finding.file for finding in report.findings], report.suppressed) == (["b.py"], 1)


def test_a_mark_that_says_neither_yes_nor_no_is_refused(read):
    with pytest.raises(BadInput, match="line 2: 'maybe' is neither"):
        read("file,cwe,muted\na.py,89,maybe\n")
