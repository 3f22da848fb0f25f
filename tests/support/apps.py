"""A tiny app with a label sheet, and a catalog of such apps in local git repositories."""

import json
import shutil
from types import SimpleNamespace

from tests.support.audits import project
from tests.support.repositories import commit_files
from tests.support.suites import make_suite

SHOP = {
    "app.py": 'import db\n\ndef search(q):\n    db.execute("select " + q)\n',
    "safe.py": 'import db\n\ndef search(q):\n    db.execute("select ?", q)\n',
    "util.py": "LIMIT = 10\n",
}
LABELS = """
[[label]]
id = "search"
cwes = [89]
location = "app.py:4"

[[label]]
id = "bound"
cwes = [89]
location = "safe.py"
vulnerable = false
"""


def write_files(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def local_catalog(folder):
    """One app for each place that labels come from. `shop` has moved on since its pinned commit."""
    pins = {"shop": commit_files(folder / "shop", SHOP)}
    newest = commit_files(folder / "shop", {"app.py": f"# moved\n{SHOP['app.py']}"})
    make_suite(folder / "suite", 4)
    pins["suite"] = commit_files(folder / "suite", {})
    pins["blog"] = commit_files(folder / "blog", SHOP)
    pins["theirs"] = commit_files(folder / "theirs", {"blog/labels.toml": LABELS})
    vault = commit_files(folder / "vault", {"src/Vault.sol": "contract Vault {}\n"})
    projects = [project(name, codebases=[(str(folder / name), vault)]) for name in ("gone", "vault")]
    pins["audits"] = commit_files(folder / "audits", {"sets/audits.json": json.dumps(projects)})

    def pin(name):
        return f'repository = "{folder / name}"\ncommit = "{pins[name]}"\n'

    def app(name, labels, more=""):
        return f'about = "A test"\nlabelled_by = "a test"\nground_truth = "{labels}"\n{pin(name)}{more}\n'

    tables = {
        "label_repositories.theirs": pin("theirs"),
        "apps.shop": app("shop", "labels/shop.toml", 'labels_from = "bundled"'),
        "apps.Suite": app("suite", "expected.csv"),
        "apps.theirs-blog": app("blog", "blog/labels.toml", 'labels_from = "theirs"'),
        "apps.audits": app("audits", "sets/audits.json", "is_data_set = true"),
    }
    files = {
        "catalog.toml": "".join(f"[{name}]\n{table}" for name, table in tables.items()),
        "labels/shop.toml": f"model_labelled = true\npartial = true\n{LABELS}",
    }
    write_files(folder / "catalog", files)
    return SimpleNamespace(folder=folder, pins=pins, newest=newest)


def use_catalog(folder, monkeypatch):
    apps = local_catalog(folder)
    monkeypatch.setattr("vulnbench_dagster.corpora.catalog.FOLDER", folder / "catalog")
    return apps


def copy_without_history(source, folder):
    return shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git"))
