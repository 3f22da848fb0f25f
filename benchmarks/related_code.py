"""How often A10's prompt holds the line that decides an OWASP case, and how much longer it is than B3's."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.engine.cells import evaluate_cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.query import query

# A call that a case makes, and what the model must see to know its effect.
_RETURNS_A_CONSTANT = r'{}\(.*\n.*return "bar"'
DECIDING = {
    "BenchmarkJava": {
        "getTheValue(": _RETURNS_A_CONSTANT.format("getTheValue"),
        '"hashAlg1"': "hashAlg1=MD5",
        '"hashAlg2"': "hashAlg2=SHA-256",
        '"cryptoAlg1"': "cryptoAlg1=DES",
        '"cryptoAlg2"': "cryptoAlg2=AES",
    },
    "BenchmarkPython": {"get_safe_value(": _RETURNS_A_CONSTANT.format(r"def \w+")},
}
_PROMPTS = """
    SELECT used.unit, call.request FROM evaluation_calls used JOIN model_calls call USING (call_id)
    WHERE used.evaluation_id = ?
"""


def measure() -> Iterator[Ratio]:
    for name in DECIDING:
        try:
            target = find_target(Workspace.current(), name)
        except BadInput:
            print(f"related_code needs `vulnbench targets add {name}`.", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as folder:
            yield from _measured(Workspace(Path(folder)), target)


def _measured(workspace: Workspace, target: Target) -> Iterator[Ratio]:
    name, context = target.name, Context(workspace, targets={target.name: target})
    [alone], [helped] = (
        evaluate_cell(context, Cell(target=name, condition=each, model="mock")) for each in ("B3", "A10")
    )
    publish(workspace)
    held = []
    for unit, request in query(workspace, _PROMPTS, [helped.evaluation_id]).rows:
        case = (context.corpus(name).root / unit).read_text()
        shown = json.loads(request)["messages"][-1]["content"].partition("<<<SOURCE")[0]
        if needed := [line for call, line in DECIDING[name].items() if call in case]:
            held.append(all(re.search(line, shown) for line in needed))
    yield Ratio(
        f"{name}: cases whose deciding line is in A10's prompt",
        sum(held) / len(held),
        370 / 380,
        at_least=True,
        detail=f"{sum(held)} of {len(held)}",
    )
    detail = f"{helped.input_tokens:,} and {alone.input_tokens:,}"
    yield Ratio(
        f"{name}: A10's tokens against B3's", helped.input_tokens / alone.input_tokens, 2, detail=detail
    )
