"""Real applications: a finding must name a label's place and one of its CWEs.

A label has a file, an endpoint, or both. Two of its `details` matter here: `also_at`, further places as
`{file, line, end_line}`, and `non_scoring`, which marks a place that counts neither way.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from vulnbench_dagster.analysis.related_cwes import related
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.places.routes import segments
from vulnbench_dagster.scoring.base import Family, Scored, Task, match_on
from vulnbench_dagster.scoring.located_places import Places
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of
from vulnbench_dagster.scoring.pairing import most_pairs


class Located(Family):
    name = "located"
    policies = ("strict", "related", "realvuln")
    headline = "f1"

    def check_report(self, task: Task) -> None:
        if task.findings and not any(map(Places(task).is_in_target, task.findings)):
            first, label = task.findings[0], task.truth.labels[0]
            raise BadInput(
                f"None of the paths in the report's {len(task.findings)} finding(s) fits the labels: the "
                f"first is {first.file or first.url or 'missing'}, and the first label is at "
                f"{label.file or label.url}. If the report is about this app, name its code with --source."
            )

    def score(self, task: Task) -> Scored:
        rules = _Rules(task)
        alarms = task.alarms()
        if task.policy == "realvuln":
            claims, set_aside = _one_for_each_cwe(rules, alarms)
            taken = _first_come(rules, claims)
        else:
            claims, set_aside = _one_for_each_place(rules, alarms)
            taken = _best_pairs(rules, claims)
        paired = set(taken.values())
        unpaired = [claim for number, claim in enumerate(claims) if number not in paired]
        near_misses = {
            label.label_id: claim.cwe
            for claim in unpaired
            for label in claim.neighbours
            if label.label_id not in taken
        }
        matches = [
            _verdict(label, claims[taken[name]] if name in taken else None, near_misses.get(name))
            for name, label in rules.labels.items()
        ]
        matches += map(rules.stray, unpaired)
        matches += set_aside

        decoys = {name for name, label in rules.labels.items() if not label.vulnerable and _is_scored(label)}
        has_decoys = bool(decoys)
        flagged = len(decoys & taken.keys())
        strays = sum(match.outcome == "FP" for match in matches) - flagged
        outside = sum(not rules.places.is_labelled(finding) for _, finding in alarms)
        without_cwe = sum(not finding.cwes for _, finding in alarms)
        lineless = sum(
            rules.places.is_labelled(claim.finding)
            for claim in unpaired
            if claim.finding.file and not (claim.finding.line or claim.near)
        )
        duplicates = sum(match.outcome == "duplicate" for match in set_aside)
        at_endpoints = sum(not label.file for label in task.truth.labels)
        is_static = alarms and not any(finding.url for _, finding in alarms)
        fate = "do not count" if task.policy == "realvuln" else "can match no label"
        notes = {
            f"{flagged} of {len(decoys)} safe decoy(s) are flagged. FPR also counts the {strays} false "
            "alarm(s) that take no label.": has_decoys and strays,
            f"{outside} finding(s) are in a file or on a route that holds no label.": outside,
            f"{without_cwe} finding(s) name no CWE and {fate}.": without_cwe,
            f"{lineless} finding(s) name a labelled file but no line, so they fit no label there.": lineless,
            f"{len(near_misses)} miss(es) have a finding at their place with a neighbouring CWE, which is "
            "a false alarm too. The policy `related` accepts those.": near_misses,
            f"{duplicates} finding(s) repeat another's place and CWE and do not count.": duplicates,
            f"{at_endpoints} label(s) name only an endpoint, and no finding has a URL.": (
                at_endpoints and is_static
            ),
        }
        return Scored(
            matches=matches,
            metrics=metrics_of(matches, negatives=has_decoys)
            | {"duplicates": duplicates, "findings_outside": outside, "findings_without_cwe": without_cwe}
            | {"findings_other_class": len({claim.index for claim in unpaired if claim.is_of_another_class})},
            by_category=breakdown(matches, "category", negatives=has_decoys),
            by_severity=breakdown(matches, "severity", negatives=has_decoys),
            notes=[note for note, applies in notes.items() if applies],
        )


@dataclass(slots=True)
class _Claim:
    """That there is one bug of one CWE at one place."""

    index: int
    finding: Finding
    cwe: int | None
    near: list[tuple[int, Label]]
    fits: list[tuple[int, Label]]
    """The scored labels among those near that accept the CWE, each with its distance."""

    @property
    def is_of_another_class(self) -> bool:
        return bool(self.cwe and not self.fits and any(_is_scored(label) for _, label in self.near))

    @property
    def neighbours(self) -> list[Label]:
        """The real bugs here that it would fit, were a related CWE enough."""
        here = (label for _, label in self.near if label.vulnerable and _is_scored(label) and not self.fits)
        return [label for label in here if any(self.cwe in related(cwe) for cwe in label.cwes)]


class _Rules:
    def __init__(self, task: Task) -> None:
        self.places = Places(task, lineless_fits=task.policy == "realvuln")
        self.labels = {label.label_id: label for label in task.truth.labels}
        widen = related if task.policy == "related" else lambda cwe: (cwe,)
        self._accepted = {
            name: {each for cwe in label.cwes for each in widen(cwe)} if _is_scored(label) else set()
            for name, label in self.labels.items()
        }
        # A false alarm goes to the category that its CWE most often has among the labels.
        uses = Counter((label.cwes[0], label.category) for label in self.labels.values() if label.cwes)
        self._categories = dict(sorted(uses, key=lambda use: (uses[use], use[1] or "")))

    def claim(self, index: int, finding: Finding, cwe: int | None) -> _Claim:
        near = list(self.places.near(finding))
        fits = [each for each in near if cwe in self._accepted[each[1].label_id]]
        return _Claim(index, finding, cwe, near, fits)

    def stray(self, claim: _Claim) -> Match:
        """A claim that took no label."""
        finding = claim.finding
        unsettled = [label.label_id for _, label in claim.near if not _is_scored(label)]
        if unsettled and (finding.line or finding.url):
            reason = "at a place that counts neither way"
            return Match(outcome="ignored", label_id=min(unsettled), finding_index=claim.index, reason=reason)
        return Match(
            outcome="FP",
            finding_index=claim.index,
            category=(self._categories.get(claim.cwe) or f"CWE-{claim.cwe}") if claim.cwe else None,
            severity=finding.severity,
            reason=self._why_unpaired(claim),
        )

    def _why_unpaired(self, claim: _Claim) -> str:
        if claim.cwe is None:
            return "names no CWE"
        if claim.fits:
            return f"fits {claim.fits[0][1].label_id}, which another finding took"
        if neighbours := claim.neighbours:
            return f"is at {neighbours[0].label_id}, with the neighbouring CWE-{claim.cwe}"
        if claim.near:
            return f"is at {claim.near[0][1].label_id}, which does not accept CWE-{claim.cwe}"
        if not self.places.is_labelled(claim.finding):
            return "no label is in its file or on its route"
        if claim.finding.file:
            return "no label is near its line" if claim.finding.line else "names no line"
        return "no label on its route has its method and parameter"


Alarms = list[tuple[int, Finding]]


def _one_for_each_cwe(rules: _Rules, alarms: Alarms) -> tuple[list[_Claim], list[Match]]:
    claims = [rules.claim(index, finding, cwe) for index, finding in alarms for cwe in finding.cwes]
    dropped = [index for index, finding in alarms if not finding.cwes]
    return claims, [Match(outcome="ignored", finding_index=index, reason="names no CWE") for index in dropped]


def _first_come(rules: _Rules, claims: list[_Claim]) -> dict[str, int]:
    taken: dict[str, int] = {}
    for number, claim in enumerate(claims):
        if free := [label for _, label in claim.fits if label.label_id not in taken]:
            taken[min(free, key=lambda label: not label.vulnerable).label_id] = number
    return taken


def _one_for_each_place(rules: _Rules, alarms: Alarms) -> tuple[list[_Claim], list[Match]]:
    """A finding claims its first CWE alone, and saying it twice claims no more.

    Claims come out in an order that depends on what they say, and on nothing else.
    """

    def content(alarm: tuple[int, Finding]) -> tuple[str | int, ...]:
        _, each = alarm
        web = (each.url or "", each.method or "", each.parameter or "")
        return (rules.places.file_of(each), each.line or 0, *web, each.cwe or 0, each.severity or "")

    claims: list[_Claim] = []
    repeats: list[Match] = []
    said: Counter[Hashable] = Counter()
    for index, finding in sorted(alarms, key=content):
        claim = rules.claim(index, finding, finding.cwe)
        key = (_place(rules, claim), claim.cwe)
        said[key] += 1
        if said[key] == 1 or said[key] <= _bugs_on_its_line(claim):
            claims.append(claim)
        else:
            reason = "repeats another finding's place and CWE"
            repeats.append(Match(outcome="duplicate", finding_index=index, reason=reason))
    return claims, repeats


def _place(rules: _Rules, claim: _Claim) -> Hashable:
    finding = claim.finding
    if finding.file:
        return rules.places.file_of(finding), finding.line
    if claim.fits:  # /users/1 and /users/2 are one labelled route
        return frozenset(label.label_id for _, label in claim.fits)
    if finding.url:
        return segments(finding.url), (finding.method or "").upper(), finding.parameter
    return claim.index


def _bugs_on_its_line(claim: _Claim) -> int:
    """Two labels of one CWE may start on one line. Only a repeated finding can name both."""
    place = (claim.finding.line, claim.cwe)
    return len(
        {
            label.label_id
            for _, label in claim.fits
            if label.vulnerable and (label.line, label.cwes[0]) == place
        }
    )


def _best_pairs(rules: _Rules, claims: list[_Claim]) -> dict[str, int]:
    """As many real bugs as possible, then decoys; the nearest first."""
    offers: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, claim in enumerate(claims):
        for distance, label in claim.fits:
            offers[label.label_id].append((distance, number))
    order = sorted(offers, key=lambda name: (not rules.labels[name].vulnerable, min(offers[name]), name))
    return most_pairs({name: [number for _, number in sorted(offers[name])] for name in order})


def _is_scored(label: Label) -> bool:
    return not label.details.get("non_scoring")


def _verdict(label: Label, claim: _Claim | None, neighbour: int | None) -> Match:
    outcome: MatchOutcome
    what = "a real vulnerability" if label.vulnerable else "a safe decoy"
    if not _is_scored(label):
        outcome, reason = "ignored", "a label that counts neither way"
    elif claim:
        outcome, reason = "TP" if label.vulnerable else "FP", f"{what}, flagged as CWE-{claim.cwe}"
    elif neighbour:
        outcome, reason = "FN", f"{what}, flagged only as the neighbouring CWE-{neighbour}"
    else:
        outcome, reason = "FN" if label.vulnerable else "TN", f"{what}, with no finding of its own"
    return match_on(outcome, label, claim.index if claim else None, reason)
