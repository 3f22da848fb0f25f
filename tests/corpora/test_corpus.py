import pytest

from tests.support.apps import LABELS, SHOP, write_files
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus


@pytest.fixture
def shop(tmp_path):
    write_files(tmp_path / "shop", SHOP | {"labels.toml": LABELS})
    return Target(name="shop", source=tmp_path / "shop", ground_truth=tmp_path / "shop" / "labels.toml")


def test_a_real_bug_in_an_excluded_file_is_pointed_out(shop):
    assert load_corpus(shop.model_copy(update={"exclude": ("safe.py",)})).caveats == ()
    assert load_corpus(shop.model_copy(update={"exclude": ("a*",)})).caveats == (
        "1 real bug(s) are in files that no condition examines, such as app.py.",
    )
