"""Scripted models on a small suite, whose results tables and reports are built from."""

from tests.support.provider import Text, found
from tests.support.suites import cwe_of, number_in, run_cell
from vulnbench_dagster.corpora.targets import remember

SIZE = 40
REAL, SAFE = range(1, SIZE + 1, 2), range(2, SIZE + 1, 2)
ONE, TWO = "local:one", "local:two"


def reviewing(workspace, target, provider, model, cases, *, broken=(), knobs=None, words="d", **settings):
    """B3, with a model that flags these cases and cannot answer on the `broken` ones."""

    def review(asked):
        number = number_in(asked.prompt)
        if number in broken:
            return Text("no JSON")
        return {"findings": [found(cwe_of(number), 2, description=words)] * (number in cases)}

    provider.script = review
    remember(workspace, target)
    return run_cell(workspace, target, "B3", model, knobs, **settings)


def triaging(workspace, suite, provider, model, cases):
    """B1 on a scan that flags every case, then C1 with a model that confirms these."""

    def judge(asked):
        verdict = "confirmed" if number_in(asked.prompt) in cases else "not_supported"
        return {"alert_1": {"reason": "r", "verdict": verdict, "confidence": 0.5}}

    provider.script = judge
    knobs = {"scan_in": str(suite.semgrep_report(suite.labels.with_name("scan.json")))}
    run_cell(workspace, suite.target, "B1", knobs=knobs)
    return run_cell(workspace, suite.target, "C1", model, knobs)


def declare(folder, name, text):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)


def whole_study(workspace, suite, provider):
    """Two priced models, blinded and not, beside a scanner and its triage."""
    prices = (f'["{model}"]\ninput = {rate}\noutput = {rate}\n' for model, rate in ((ONE, 10), (TWO, 50)))
    declare(workspace.resources, "prices.toml", "".join(prices))
    reviewing(workspace, suite.target, provider, ONE, [*REAL[:8], 2])
    reviewing(workspace, suite.target, provider, TWO, [*REAL[:19], 2])
    reviewing(workspace, suite.target, provider, TWO, REAL, blind=False)
    triaging(workspace, suite, provider, TWO, [*REAL[2:], *SAFE[:12]])
