import csv
import io

import pytest

from tests.support.commands import vulnbench
from tests.support.reviews import CODE, App
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.review.sheet import take_verdicts


@pytest.fixture
def queue(tmp_path):
    return tmp_path / "queue.csv"


@pytest.fixture
def rows(app, queue):
    """The queue's rows by their line."""
    app.report("one", 2, 22, 42)
    app.api.review(target="shop", output=queue)
    return {int(row["line"]): row for row in csv.DictReader(io.StringIO(queue.read_text()))}


def save(queue, rows, changes, *, delimiter=",", encoding="utf-8", without=()):
    columns = [name for name in rows[2] if name not in without]
    with queue.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=delimiter, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row | changes.get(line, {}) for line, row in sorted(rows.items()))


def test_the_queue_goes_out_and_its_verdicts_are_scored(app, queue, rows):
    assert [rows[2][name] for name in ("file", "cwe", "verdict")] == ["app.py", "89", ""]
    save(queue, rows, {2: {"verdict": "real"}, 22: {"verdict": "false"}})
    assert "never taken" in vulnbench("review", "--target", "shop", "-o", queue, expect=2).err
    done = app.api.review(target="shop", from_=queue, output=queue, by="kim")
    assert (done.results[0].metrics["tp"], done.results[0].metrics["fp"], done.open) == (1, 1, 1)
    assert len(queue.read_text().splitlines()) == 2


@pytest.mark.parametrize(
    "way",
    [
        {"delimiter": ";", "encoding": "utf-8-sig"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"without": ["id"]},
    ],
)
def test_however_it_is_saved(app, queue, rows, way):
    changes = {
        2: {"verdict": " Real", "note": "naïve", "line": "2.0"},
        22: {"verdict": "FALSE", "cwe": "CWE-89"},
    }
    save(queue, rows, changes, **way)
    assert take_verdicts(app.desk(), queue) == {"new": 2}
    assert take_verdicts(app.desk(), queue) == {"known": 2}
    assert (app.counts()["one"], app.verdicts()[2].note) == ((1, 1, 0), "naïve")


@pytest.mark.parametrize(
    "wrong",
    [{"verdict": "maybe"}, {"line": "999"}, {"file": "other.py"}, {"id": "gone@2"}, {"note": "naïve"}],
)
def test_one_bad_row_is_named_and_nothing_is_taken(app, queue, rows, wrong):
    save(queue, rows, {2: {"verdict": "real"}, 22: {"verdict": "real"} | wrong}, encoding="cp1252")
    with pytest.raises(BadInput, match=r"queue\.csv, line 3"):
        take_verdicts(app.desk(), queue)
    assert app.verdicts() == {}


def test_a_queue_still_fits_after_the_code_has_moved(app, queue, rows):
    save(queue, rows, {2: {"verdict": "real"}, 22: {"verdict": "real", "line": "21"}})
    app.file.write_text("\n" * 20 + CODE)
    app.report("one", 22, 42, 62)
    take_verdicts(app.desk(), queue)
    assert (sorted(app.verdicts()), app.open_lines()) == ([22, 41], [62])


def test_formulas_stay_text_and_no_detector_is_named(tmp_path, queue):
    app = App.declared(tmp_path, "=HYPERLINK(1)\n")
    (app.file.parent / "@x.py").write_text("-1+cmd\n")
    app.report("acme", 1, message="=1+1 says Acme")
    app.report("other", 1, file="@x.py")
    app.api.review(target="shop", output=queue)
    text = queue.read_text(encoding="utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert "'=HYPERLINK(1)" in cells and "acme" not in text.lower()
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    queue.write_text(text.replace(",89,,", ",89,real,"), encoding="utf-8")
    assert take_verdicts(app.desk(), queue) == {"new": 2}
