import pytest
from hypothesis import given
from hypothesis import strategies as st

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.labels import read_labels

CLEAN = "# test name, category, real vulnerability, cwe\nT1,sqli,true,89\nT2,xss,false,79\n"


def truth_of(folder, text):
    (folder / "labels.csv").write_bytes(text.encode())
    return read_labels(Target(name="t", ground_truth=folder / "labels.csv"))[1]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("true", "TRUE").replace("89", "CWE-89"),
        "Our labels,,,\n\n" + CLEAN.replace("\nT2", "\n,,,\n\nT2"),
        'cwe,category,name,vulnerable\n"79",XSS,T2,no\n89.0,sqli, T1 ,1\n',
        CLEAN.replace("cwe\n", "cwe, location\n").replace("9\n", "9,a.py:1\n"),
        CLEAN.partition("\n")[2] + "T1,sqli,true,89\n",
    ],
)
def test_labels_as_a_spreadsheet_saves_them_are_the_clean_ones(tmp_path, saved):
    assert truth_of(tmp_path, saved).hash == truth_of(tmp_path, CLEAN).hash


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("T3,xss,maybe,79", "line 4: 'maybe' is neither"),
        ("T3,xss,true,", "line 4: '' is not a CWE"),
        ("T3", "line 4: a row needs"),
        ("T1,sqli,false,89", "line 4: T1 contradicts"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause):
    with pytest.raises(BadInput, match=cause):
        truth_of(tmp_path, f"{CLEAN}{row}\n")


def test_any_text_gives_labels_or_a_clear_error(tmp_path):
    @given(st.lists(st.sampled_from([*CLEAN.split(","), ",", ";", '"', "\n", "\0", "\r", "9" * 50])))
    def check(pieces):
        try:
            assert truth_of(tmp_path, "".join(pieces)).labels
        except BadInput as error:
            assert "labels.csv" in str(error)

    check()


def test_a_handful_of_the_cases_is_a_sample(suite):
    (suite.source / "case_001.py").unlink()
    corpus = load_corpus(suite.target)
    assert corpus.is_subset
    assert len(corpus.narrowed(corpus.files).labels) == 7


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("case_009.py", "", "case_009 has no label"),
        ("case_001.py", 'route("/xss-00/case_001")', "labelled sqli, and its route says xss"),
        ("case_001.java", "", "Two files hold the case"),
    ],
)
def test_source_that_has_moved_away_from_its_labels_is_refused(suite, name, text, cause):
    (suite.source / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        load_corpus(suite.target)


def test_the_java_labels_do_not_fit_python_source(suite):
    suite.labels.write_text(suite.labels.read_text().replace("cwe", "cwe, Benchmark version: 1.2"))
    with pytest.raises(BadInput, match="for the java suite"):
        load_corpus(suite.target)
