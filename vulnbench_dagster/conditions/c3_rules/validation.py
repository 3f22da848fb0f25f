"""Checks a model's rules: first what they may hold, then whether Semgrep can run them."""

from collections.abc import Sequence

from vulnbench_dagster.conditions.c3_rules.rule_file import Rule, RuleFile
from vulnbench_dagster.core.source import View
from vulnbench_dagster.scanners.semgrep import ScanRefused

# A rule may only match code. Other keys can load more rules, send requests, or pick files by name.
_ALLOWED = frozenset(
    {"languages", "mode", "options", "pattern", "patterns", "pattern-either", "pattern-regex"}
    | {"pattern-sources", "pattern-sinks", "pattern-sanitizers", "pattern-propagators"}
)
_SET_BY_US = frozenset({"id", "message", "severity", "metadata"})


def matching_part(text: str) -> Rule:
    """Raises `ValueError` with what the author should mend."""
    import yaml

    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise ValueError("YAML aliases are not allowed.")
        rule = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"Not valid YAML: {error}") from None
    if not isinstance(rule, dict):
        raise ValueError("Write one rule, as a YAML mapping.")
    if refused := sorted(map(str, rule.keys() - _ALLOWED - _SET_BY_US)):
        raise ValueError(f"Not allowed: {', '.join(refused)}. Use only {', '.join(sorted(_ALLOWED))}.")
    if rule.get("mode", "search") not in ("search", "taint"):
        raise ValueError("The mode must be search or taint.")
    return {key: value for key, value in rule.items() if key in _ALLOWED}


def refusals(rules: Sequence[Rule], examples: View, timeout: float) -> dict[str, str]:
    """Why Semgrep refuses each rule that it refuses, by id.

    `semgrep --validate` needs the internet, so the rules are run. One bad rule stops a run, often without
    being named, so a set that fails is halved.
    """
    if not rules:
        return {}
    try:
        RuleFile.of(rules).run(examples, timeout)
    except ScanRefused as refusal:
        if len(rules) == 1:
            return {rules[0]["id"]: str(refusal)}
        half = len(rules) // 2
        return refusals(rules[:half], examples, timeout) | refusals(rules[half:], examples, timeout)
    return {}
