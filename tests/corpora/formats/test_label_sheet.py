import pytest

from tests.support.apps import LABELS, SHOP, write_files
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.summary import summary


@pytest.fixture
def load(tmp_path):
    def load(text, **settings):
        (tmp_path / "labels.toml").write_bytes(text.encode())
        source = write_files(tmp_path / "shop", SHOP)
        return load_corpus(Target(name="a", source=source, ground_truth=tmp_path / "labels.toml", **settings))

    return load


def test_a_place_is_a_file_a_line_or_a_range(load):
    bug, decoy = load(LABELS.replace('"app.py:4"', '"app.py:3-4"\nalso = ["util.py:1"]')).truth.labels
    assert (bug.file, bug.line, bug.end_line, bug.cwes, bug.vulnerable) == ("app.py", 3, 4, (89,), True)
    assert bug.details["also_at"] == [{"file": "util.py", "line": 1, "end_line": None}]
    assert (decoy.file, decoy.line, decoy.vulnerable) == ("safe.py", None, False)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace('"app.py:4"', r"' .\app.py:4 '"),
        LABELS.replace("app.py:4", "app.py#L4"),
        LABELS.replace("[89]", '["89"]'),
        LABELS.replace("[89]", '["CWE-89"]'),
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_labels(load, text):
    assert load(text).truth.labels == load(LABELS).truth.labels


def test_the_summary_shows_the_marks_and_labels_that_no_detector_is_shown(load):
    assert summary(load(LABELS)) == "3 file(s); 1 vulnerable and 1 safe labels."
    assert summary(load(f"model_labelled = true\npartial = true\n{LABELS}", exclude=("app.py",))) == (
        "2 file(s); 1 vulnerable and 1 safe labels (model-labelled, partial). "
        "1 of the labels lie outside these files."
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("app.py:4", "app.py:4-3", "ends before it starts"),
        ("app.py:4", "app.py:0", "lines count from 1"),
        ("app.py:4", "app.py:4,9", "is not `file`"),
        ("app.py:4", "app.py:5", r"search is in app\.py, which has no line 5"),
        ("app.py:4", "gone.py:4", r"lacks 1 labelled file.*gone\.py"),
        ('"app.py:4"', '"app.py:4"\nalso = ["gone.py"]', r"gone\.py, which is missing"),
        ("[89]", "[]", "cwes"),
        ("[89]", "[0]", "cwes"),
        ("[89]", "[true]", "cwes"),
        ("[89]", '["injection"]', "write it as 89 or CWE-89"),
        ("vulnerable", "vulnarable", "vulnarable"),
        ('"bound"', '"search"', "2 labels with the id 'search'"),
        ("[[label]]", "[label]", "not valid TOML"),
        (LABELS, "", "holds no labels"),
    ],
)
def test_a_fault_is_named(load, old, new, message):
    with pytest.raises(BadInput, match=message):
        load(LABELS.replace(old, new))
