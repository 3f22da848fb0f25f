import json
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.needs import ROOT, program
from tests.support.suites import counts, run_cell
from tests.support.tools import Shop
from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.estimate import estimate
from vulnbench_dagster.engine.plan import plan
from vulnbench_dagster.store.loading import load_outcome


def test_paths_in_any_spelling_land_on_the_source_files(shop):
    outcome = shop.detect("report(source + '/a.py', 'file://' + source + '/lib/a.py', './lib/a.py', 'a.py')")
    assert [finding.file for finding in outcome.findings] == ["a.py", "lib/a.py", "lib/a.py", "a.py"]
    assert [(unit.unit, unit.status) for unit in outcome.units] == [("a.py", "ok"), ("lib/a.py", "ok")]
    assert json.loads((shop.workspace.root / shop.bench.trace["raw_output"]).read_text())["results"]


def test_the_tool_gets_a_copy_without_the_labels(shop):
    files = shop.seen("sorted(os.path.join(d, f) for d, _, fs in os.walk('..') for f in fs)")
    assert files == ["../resources/mine.py", "../source/a.py", "../source/lib/a.py"]
    shop.detect("os.remove('a.py'); report()")
    assert (shop.workspace.root / "src/a.py").exists()


def test_nothing_leads_the_tool_to_the_workspace(shop, monkeypatch):
    root = str(shop.workspace.root)
    for name in ("VULNBENCH_WORKSPACE", "DAGSTER_HOME", "PWD", "OLDPWD"):
        monkeypatch.setenv(name, root)
    assert root not in str(shop.seen("[sys.argv, os.getcwd(), dict(os.environ)]"))


def test_only_the_named_keys_are_passed_and_none_is_kept(shop, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "the-agent-secret")
    monkeypatch.setenv("OTHER_KEY", "another-secret")
    keys = shop.seen("[os.environ.get(n) for n in ('AGENT_KEY', 'OTHER_KEY')]", pass_env=["AGENT_KEY"])
    assert keys == ["[AGENT_KEY]", None]


def test_a_tool_gets_an_allow_list_of_the_environment(shop, monkeypatch):
    withheld = {"DATABASE_URL": "postgres://u:hunter22@db/x", "MYSQL_PWD": "x", "https_proxy": "http://u:p@h"}
    for name, value in {**withheld, "LANG": "C.UTF-8", "JAVA_HOME": "/jdk"}.items():
        monkeypatch.setenv(name, value)
    seen = shop.seen("dict(os.environ)", env={"MODE": "deep in {source}"})
    assert not seen.keys() & withheld.keys()
    assert (seen["LANG"], seen["JAVA_HOME"], seen["MODE"]) == ("C.UTF-8", "/jdk", f"deep in {seen['PWD']}")


def test_arguments_reach_the_tool_as_written(shop):
    arguments = ["$HOME; *", '{"a": {b}}', "two words"]
    assert shop.seen("sys.argv[3:]", *arguments) == arguments


def test_without_an_output_argument_the_report_is_what_it_prints(shop):
    printed = 'print(\'{"results": [{"check_id": "r", "path": "a.py"}]}\')'
    outcome = shop.detect("", command=[sys.executable, "-S", "-c", printed, "{source}"])
    assert [finding.file for finding in outcome.findings] == ["a.py"]


def test_an_exit_code_can_be_declared_normal(shop):
    assert len(shop.detect("report('a.py'); sys.exit(1)", exit_codes=[0, 1]).findings) == 1


def test_a_file_that_the_tool_could_not_finish_is_not_ok(shop):
    outcome = shop.detect("report(errors=[{'path': source + '/a.py', 'type': 'Timeout'}])")
    assert [(unit.unit, unit.status) for unit in outcome.units] == [("a.py", "failed"), ("lib/a.py", "ok")]


@pytest.mark.parametrize(
    ("script", "keys", "cause"),
    [
        ("report(); sys.exit('out of memory')", {}, "code 1: out of memory"),
        ("pass", {}, "wrote no file"),
        ("open(output, 'w')", {}, "is empty"),
        ("open(output, 'w').write('All clear.')", {}, "no report of a known shape"),
        ("report('/elsewhere/b.py')", {}, "No finding of mine is in a file that it was given"),
        ("report(paths={'scanned': []})", {}, "examined no file"),
        ("import time; time.sleep(600)", {"timeout": 0.2}, "did not finish within 0.2 s"),
        ("", {"command": ["no-such-scanner", "{source}"]}, "Cannot start no-such-scanner"),
    ],
)
def test_a_tool_that_did_not_work_fails_the_cell(shop, script, keys, cause):
    with pytest.raises(CellFailed, match=cause):
        shop.detect(script, **keys)


def test_a_tool_for_another_language_does_not_apply(shop):
    with pytest.raises(NotApplicable, match="reads java"):
        shop.tool("", languages=["java"]).check(shop.bench)


def test_a_changed_script_or_command_is_another_input_and_a_time_limit_is_not(shop):
    first = shop.tool("report()").inputs(shop.bench)
    assert shop.tool("report()", timeout=5).inputs(shop.bench) == first
    assert shop.tool("report('a.py')").inputs(shop.bench) != first
    assert shop.tool("report()", "--deep").inputs(shop.bench) != first


def test_only_a_command_that_takes_a_model_has_that_axis(shop):
    assert [shop.tool("", *more).uses_model for more in ([], ["--m={model}"], ["{model_name}"])] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('[mine]\ncommand = "scan {source} > {output}"', "no shell is used"),
        ('[mine]\ncommand = ["scan", "{sorce}"]', "must hold {source}"),
        ('[mine]\ncommand = ["scan", "{source}"]\ntime_out = 3', "time_out"),
        ('[mine]\ncommand = ["scan", "{source}"]\nlanguages = ["pyhton"]', "'pyhton' is none of"),
        ('[mine]\ncommand = ["scan", "{source}"]\nbase = "claud"', "'claud' is none of claude-code"),
        ('[B1]\ncommand = ["scan", "{source}"]', "'B1' cannot name a tool"),
        ('[my-tool]\ncommand = ["scan", "{source}"]', "'my-tool' cannot name a tool"),
    ],
)
def test_a_bad_declaration_is_refused(shop, toml, cause):
    with pytest.raises(BadInput, match=f"tools.toml.*{cause}"):
        shop.declare(toml)


def test_a_missing_resource_is_refused_before_any_work(shop):
    with pytest.raises(BadInput, match="resources/rules, which is not in the workspace"):
        shop.tool("", "resources/rules").check(shop.bench)


AGENT = """
results = [
    {"check_id": "r", "path": name, "extra": {"message": str(sys.argv[3:]) + name + open(name).read(),
                                              "metadata": {"cwe": "CWE-89"}}}
    for name in os.listdir(source) if "request" in open(name).read()
]
json.dump({"results": results}, open(output, "w"))
"""


@pytest.fixture
def agent(tmp_path, provider):
    """Declares a tool that calls SQL injection wherever a request is read. Returns its workspace."""

    def declare(*more, **keys):
        shop.tool(AGENT, *more, **keys)
        return shop.workspace

    shop = Shop(tmp_path)
    (shop.workspace.resources / "prices.toml").write_text('["api:openai:one"]\ninput = 1\noutput = 1\n')
    return declare


def test_a_blinded_target_is_blinded_for_the_tool_and_scored_on_the_real_files(agent, suite, tmp_path):
    case = suite.source / "case_001.py"
    case.write_text(case.read_text() + "# a real sqli\n")
    seen = tmp_path / "seen.txt"
    shop = agent(str(seen))
    with (shop.resources / "mine.py").open("a") as script:
        script.write("open(sys.argv[3], 'w').write(str([(n, open(n).read()) for n in os.listdir(source)]))")
    for blind in (True, False):
        assert counts(run_cell(shop, suite.target, "mine", blind=blind)) == (2, 0, 2, 4)
        assert [hint in seen.read_text() for hint in ("case_001", "real sqli")] == [not blind] * 2


def test_a_tool_is_told_its_model_and_with_a_network_its_cost_is_unknown(agent, suite):
    shop = agent("{model}", "{model_name}", network=True)
    evaluation = run_cell(shop, suite.target, "mine", "api:openai:one").evaluation
    assert (evaluation.status, evaluation.cost_usd, evaluation.input_tokens) == ("complete", None, None)
    [first, *_] = load_outcome(shop, evaluation.evaluation_id).findings
    assert first.message.startswith("['api:openai:one', 'one']")


@pytest.mark.parametrize(
    ("keys", "cost"), [({}, 0), ({"pass_env": ["A_KEY"]}, None), ({"pass_env": ["A_KEY"], "free": True}, 0)]
)
def test_a_tool_that_is_given_a_key_is_free_only_if_declared_so(agent, suite, keys, cost):
    assert run_cell(agent(**keys, network=True), suite.target, "mine").evaluation.cost_usd == cost


@pytest.mark.parametrize(
    ("more", "keys", "model"), [(["{model}"], {}, "api:openai:one"), ([], {"pass_env": ["A_KEY"]}, None)]
)
def test_an_unknown_cost_fits_no_budget_and_no_estimate(agent, suite, more, keys, model):
    shop = agent(*more, **keys, network=True)
    for limit in ("budget", "daily_budget"):
        with pytest.raises(BadInput, match="a budget cannot be kept"):
            run_cell(shop, suite.target, "mine", model, **{limit: 100})
    context = Context(shop, Settings(), {"suite": suite.target})
    cells = plan(context, ["suite"], [model] if model else [], ["mine"])
    assert estimate(context, cells).total.cost_usd is None
    assert not (shop.state / "raw").exists()


def test_the_bandit_example_scores_as_bandit_run_by_hand(workspace, tmp_path):
    report = tmp_path / "bandit.json"
    by_hand = [program("bandit"), "-r", BUNDLED / "demo/source", "-f", "json", "-o", report, "--exit-zero"]
    subprocess.run(by_hand, check=True, capture_output=True)
    vulnbench("score", report, "--target", "demo", "--tool", "by_hand")
    workspace.resources.mkdir()
    shutil.copy(ROOT / "resources/tools.toml", workspace.resources)
    assert "Bandit alone" in vulnbench("list").out
    vulnbench("run", "--condition", "bandit", "--target", "demo")
    own, imported = sql("SELECT tp, fp, fn, tn, status FROM leaderboard ORDER BY condition")
    assert own == imported
    assert own[0] > 0
