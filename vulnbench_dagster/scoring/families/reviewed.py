"""Labels that are verdicts on the detectors' own findings. A claim with none is neither right nor wrong."""

from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.scoring.base import Family, Scored, Task, match_on
from vulnbench_dagster.scoring.claims import decided, f1_bounds, spots_of
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of, ratio


class Reviewed(Family):
    name = "reviewed"
    policies = ("strict",)
    headline = "f1"

    def check_report(self, task: Task) -> None:
        files = [each.file for each in task.findings if each.file]
        if files and task.files and not line_up(files, task.files):
            raise BadInput(f"None of the report's paths is in the source: the first is {files[0]}.")

    def score(self, task: Task) -> Scored:
        labels = task.truth.labels
        spots = spots_of(task.findings, task.files or [label.file for label in labels if label.file])
        settled = decided(spots, labels)
        flagged: dict[str, int] = {}
        strays, others = [], []
        for spot, (first, *repeats) in spots.items():
            label = settled.get(spot)
            if label is None or label.details["non_scoring"]:
                reason = "its verdict is unsure" if label else "not reviewed yet"
                others.append(
                    Match(outcome="unjudged", finding_index=first, category=spot.kind, reason=reason)
                )
            elif flagged.setdefault(label.label_id, first) != first:
                reason = f"is a second claim on {label.label_id}, which another finding took"
                strays.append(
                    Match(outcome="FP", finding_index=first, category=label.category, reason=reason)
                )
            reason = "repeats another finding's claim"
            others += [Match(outcome="duplicate", finding_index=each, reason=reason) for each in repeats]
        scored = [label for label in labels if not label.details["non_scoring"]]
        if not scored:
            return Scored(
                matches=others,
                metrics={},
                notes=["There is no score until `vulnbench review` has given verdicts."],
            )
        matches = [*(_match(label, flagged.get(label.label_id)) for label in scored), *strays]
        has_decoys = any(not label.vulnerable for label in scored)
        metrics = metrics_of(matches, negatives=has_decoys)
        metrics |= _progress(metrics, sum(each.outcome == "unjudged" for each in others))
        return Scored(
            matches=[*matches, *others],
            metrics=metrics | {"duplicates": sum(each.outcome == "duplicate" for each in others)},
            by_category=breakdown(matches, "category", negatives=has_decoys),
            notes=_notes(metrics),
        )


def _match(label: Label, index: int | None) -> Match:
    outcomes: tuple[MatchOutcome, MatchOutcome] = ("TP", "FN") if label.vulnerable else ("FP", "TN")
    who = "a model" if label.details["model_labelled"] else "a person"
    verdict = "real" if label.vulnerable else "false"
    reason = f"{who} found it {verdict}, and it is {'not ' * (index is None)}flagged"
    return match_on(outcomes[index is None], label, index, reason)


def _progress(metrics: dict[str, Any], unreviewed: int) -> dict[str, Any]:
    tp, fp, fn = metrics["tp"], metrics["fp"], metrics["fn"]
    claims = tp + fp + unreviewed
    least, most = f1_bounds(tp, fp, fn, unreviewed)
    return {
        "unreviewed": unreviewed,
        "share_reviewed": ratio(tp + fp, claims),
        "precision_least": ratio(tp, claims),
        "precision_most": ratio(tp + unreviewed, claims),
        "f1_least": least,
        "f1_most": most,
    }


def _notes(metrics: dict[str, Any]) -> list[str]:
    notes = ["Recall is relative to the pool: a bug that no detector found and nobody added is not counted."]
    if metrics["unreviewed"]:
        notes.append(
            "{share_reviewed:.0%} of its claims are reviewed; the other {unreviewed} do not count. "
            "Verdicts on them can take F1 to between {f1_least:.3f} and {f1_most:.3f}.".format_map(metrics)
        )
    return notes
