"""The model writes rules from example files, and mends those that are refused."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from vulnbench_dagster.conditions.c3_rules.rule_file import Rule
from vulnbench_dagster.conditions.c3_rules.validation import matching_part, refusals
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import Unit, UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import SourceFile, View, language_of
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask

AUTHOR = "(rule author)"
MOST_REPAIRS = 2


class Written(Reply):
    message: str
    yaml: str = Field(examples=["languages: [generic]\npattern: eval(...)"])


@dataclass
class Draft:
    rules: list[Rule] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Of the rules that are still invalid."""
    repairs: int = 0
    unfinished: list[Unit] = field(default_factory=list)


def choose_examples(view: View, count: int, cap: int, seed: int) -> list[SourceFile]:
    """A seeded draw that knows no label, with each language in it as far as the count allows."""
    if count >= len(view.files):
        count = len(view.files) // 2
    drawn = sorted(view.files, key=lambda path: fingerprint(seed, path))
    first_of_language = {language_of(path): path for path in reversed(drawn)}.values()
    examples: list[SourceFile] = []
    for path in sorted(drawn, key=lambda path: path not in first_of_language):
        with suppress(UnitError):  # the scan will say why
            if len(examples) < count and (file := view.read(path, cap)).text.strip():
                examples.append(file)
    if not examples:
        raise CellFailed("No file can be read as an example for the rule author.")
    return examples


def ask_author(ask: Ask, brief: Brief, examples: list[SourceFile], *requests: str) -> Any:
    naming = prompt(__file__, f"name_{brief.answer}.txt", classes=", ".join(brief.classes))
    system = Message("system", prompt(__file__, "author.txt", naming=naming))
    question = "\n\n".join([*map(listing, examples), *requests])
    return ask([system, Message("user", question)], _shape(brief)).model_dump()["rules"]


def write_rules(bench: Workbench[Any], ask: Ask, examples: list[SourceFile]) -> Draft:
    trial = replace(bench.view, files=tuple(file.path for file in examples))
    draft = Draft()

    def attempt(*requests: str) -> list[dict[str, Any]]:
        """Keeps the valid rules of one reply, and returns the others with their errors."""
        written = ask_author(ask, bench.brief, examples, *requests)
        by_id = {f"rule-{draft.repairs}-{number}": each for number, each in enumerate(written, 1)}
        rules, errors = _assemble(by_id)
        errors |= refusals(rules, trial, bench.knobs.semgrep_timeout)
        draft.rules += [rule for rule in rules if rule["id"] not in errors]
        draft.errors = list(errors.values())
        return [by_id[name] | {"error": error} for name, error in errors.items()]

    refused = attempt()
    try:
        while refused and draft.repairs < MOST_REPAIRS:
            draft.repairs += 1
            request = prompt(__file__, "repair.txt", number=draft.repairs, most=MOST_REPAIRS)
            refused = attempt(request, quoted("RULES", json.dumps(refused, indent=1)))
    except UnitError as error:
        draft.unfinished.append(Unit(AUTHOR, error.status, f"A repair failed: {error.reason}"))
    return draft


def _assemble(written: dict[str, dict[str, Any]]) -> tuple[list[Rule], dict[str, str]]:
    """Whole Semgrep rules, and the errors of those that cannot become one."""
    rules, errors = [], {}
    for name, each in written.items():
        metadata = {"cwe": f"CWE-{each['cwe']}"} if "cwe" in each else {}
        if "vuln_class" in each:  # a target with prose labels has neither, and Semgrep refuses a null
            metadata["vuln_class"] = each["vuln_class"]
        try:
            head = {"id": name, "message": each["message"], "severity": "WARNING", "metadata": metadata}
            rules.append(head | matching_part(each["yaml"]))
        except ValueError as error:
            errors[name] = str(error)
    return rules, errors


@cache
def _shape(brief: Brief) -> type[Reply]:
    fields: dict[str, Any] = {}
    if brief.answer == "cwe":
        fields["cwe"] = (int, ...)
    elif brief.answer == "class":
        fields["vuln_class"] = (Literal[(*brief.classes, "other")], ...)
    rule = create_model("Rule", __base__=Written, **fields)
    return create_model("Rules", __base__=Reply, rules=(list[rule], Field(min_length=1)))
