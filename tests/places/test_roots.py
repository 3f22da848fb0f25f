import pytest

from vulnbench_dagster.places.roots import line_up

SPELLINGS = [
    "a/x.py",
    "./a/x.py",
    "a\\x.py",
    "/build/a/x.py",
    "file:///src/a/x.py",
    "C:\\My Code\\a\\x.py",
    "file:///C:/My%20Code/a/x.py",
    "../shop/a/x.py",
    "a%2Fx.py",
]


@pytest.mark.parametrize("path", [*SPELLINGS, "shop/a/x.py"])
def test_each_spelling_alone(path):
    assert line_up([path], ["a/x.py", "b/x.py"]) == {path: "a/x.py"}


def test_all_spellings_in_one_report():
    assert line_up([*SPELLINGS, "b/x.py"], ["a/x.py"]) == dict.fromkeys(SPELLINGS, "a/x.py")


def test_a_percent_sign_may_be_part_of_the_name():
    known = ["my app/x.py", "100%25.py"]
    assert line_up(["my%20app/x.py", "100%25.py"], known) == {"my%20app/x.py": known[0], known[1]: known[1]}


@pytest.mark.parametrize("root", ["", "shop/", "/build/", "file:///C:/src/"])
def test_namesakes_in_a_subfolder_stay_apart(root):
    reported = [root + path for path in ("app.py", "old/app.py", "old/db.py", "old/views.py")]
    assert line_up(reported, ["app.py", "db.py", "views.py"]) == {root + "app.py": "app.py"}


def test_an_unlabelled_file_shows_where_the_root_is():
    assert line_up(["tests/app.py", "lib/util.py"], ["app.py"]) == {}


def test_the_root_may_share_its_name_with_a_folder_inside_it():
    known = ["main.py", "app/main.py", "db.py"]
    assert line_up([f"/app/{file}" for file in known], known) == {f"/app/{file}": file for file in known}


def test_a_file_outside_the_tree_does_not_hide_the_root():
    assert line_up(["/home/me/shop/x.py", "/home/me/.venv/y.py"], ["x.py"]) == {"/home/me/shop/x.py": "x.py"}


def test_a_report_made_inside_a_subfolder():
    known = ["src/x.py", "src/util/x.py", "other/util/y.py"]
    assert line_up(["x.py", "util/x.py", "util/y.py"], known) == {"x.py": known[0], "util/x.py": known[1]}


def test_a_bare_name_fits_only_when_it_is_unique():
    assert line_up(["x.py", "y.py"], ["a/x.py", "b/x.py", "c/y.py"]) == {"y.py": "c/y.py"}


def test_a_top_level_file_is_not_its_namesake_further_down():
    assert line_up(["x.py", "a/y.py"], ["a/x.py", "a/y.py"]) == {"a/y.py": "a/y.py"}
