"""Groups stored results into contenders, and names each by what sets it apart."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.store.standing import Setup, alike

_REPORTS = "reports"


def contenders_of(results: Iterable[Stored]) -> list[Contender]:
    """Of current results under one policy."""
    groups: dict[tuple[str, str, str], dict[str, list[Stored]]] = defaultdict(lambda: defaultdict(list))
    settings = {}
    for each, variant in _variants(list(results)).items():
        made = each.evaluation
        key = made.condition, made.model or "", fingerprint(variant)
        groups[key][made.target].append(each)
        settings[key] = variant
    variants: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for key, variant in settings.items():
        variants[key[:2]].append(variant)
    imported = {key for key in groups if next(iter(groups[key].values()))[0].evaluation.is_imported}
    models = Counter(condition for condition, _ in variants)

    def named(key: tuple[str, str, str]) -> tuple[str, ...]:
        """An import's own name says enough, unless several models share it."""
        return key[:1] if key in imported and models[key[0]] == 1 else key[:2]

    return [
        Contender(
            " · ".join(filter(None, [*named(key), *_distinguishing(settings[key], variants[key[:2]])])),
            {target: _same_setup(repeats) for target, repeats in sorted(groups[key].items())},
        )
        for key in sorted(groups)
    ]


def _variants(results: Sequence[Stored]) -> dict[Stored, dict[str, Any]]:
    """A tool with three reports on one app and two on another is one contender.

    Their number tells its series apart only where one target has several.
    """
    lengths = defaultdict(set)
    for each in results:
        made = each.evaluation
        lengths[made.condition, made.target].add(made.variant_json.get(_REPORTS))
    several = {tool for (tool, _), found in lengths.items() if len(found) > 1}
    return {
        each: {
            name: value
            for name, value in each.evaluation.variant_json.items()
            if name != _REPORTS or each.evaluation.condition in several
        }
        for each in results
    }


def setting(name: str, value: object) -> str:
    return f"{name}={value if isinstance(value, str) else json.dumps(value)}"


def settings_of(variant: dict[str, Any]) -> dict[str, Any]:
    """A variant leaves out what is off, but a reader must be told when blinding is."""
    return {"blind": False} | variant


def _distinguishing(variant: dict[str, Any], siblings: list[dict[str, Any]]) -> list[str]:
    return [
        setting(name, value)
        for name, value in sorted(settings_of(variant).items())
        if any(settings_of(other).get(name) != value for other in siblings)
    ]


def _same_setup(repeats: list[Stored]) -> list[Stored]:
    kept = alike(
        repeats, lambda each: Setup.of(vars(each.evaluation) | vars(each.scorecard), has_score=each.has_score)
    )
    return sorted(kept, key=lambda each: each.evaluation.repeat)
