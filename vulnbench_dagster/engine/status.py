"""The one place that says whether a cell is current, and which stored result stands for it.

The steps, the commands, the sensor, SQL and the report all ask here. Nothing here calls a model or scans.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput, NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, CellState, Evaluation, State
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.pairs import folder_of
from vulnbench_dagster.core.scorecard import Result, Scorecard
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.targets import find_target, without_lost_source
from vulnbench_dagster.engine import upgrade
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import check_cell
from vulnbench_dagster.engine.prepare import Prepared, prepare, repeats_of
from vulnbench_dagster.engine.scan import available_scan
from vulnbench_dagster.engine.scope import _without_answers
from vulnbench_dagster.engine.versions import condition_version, inputs_of, scoring_hash
from vulnbench_dagster.llm.prices import Prices
from vulnbench_dagster.plugins import plugins
from vulnbench_dagster.scoring.base import Family
from vulnbench_dagster.store.loading import load_units, newest_evaluation, newest_first, newest_scorecard
from vulnbench_dagster.store.standing import standing

_CHANGES = {
    "source": "The source changed.",
    "model": "The model changed under its name.",
    "condition": "The condition's prompts or code changed.",
    "files": "A file or a program that the condition uses changed.",
    "blinding": "Blinding changed.",
    "scan": "The scanner, its rules or what it is given changed.",
    "provider": "The model's settings or its provider's code changed.",
    "price": "The model's price changed.",
    "settings": "The kind of answer that the labels ask for changed.",
}
_EARLIER_DEFAULTS = {"owasp": "official"}
"""The default policies of release 0.1, whose scorecards do not say whether theirs was chosen."""


def states_of(context: Context, cells: Iterable[Cell]) -> list[CellState]:
    return [state_of(context, cell) for cell in cells]


def state_of(context: Context, cell: Cell) -> CellState:
    """Of several repeats, the first that is not current speaks for the cell."""
    found = CellState(**asdict(cell), state="current")
    try:
        prepared = None
        with suppress(NotApplicable):
            prepared = prepare(context, cell)
        found = replace(found, variant=prepared.variant if prepared else fingerprint({}))
        shown = standing(newest_first(context.workspace, cell.slot(found.variant, 1)))
        found = replace(found, evaluation_id=shown.evaluation_id if shown else None)
        for repeat in repeats_of(context, cell):
            state, reason, coverage = _state(context, prepared, cell.slot(found.variant, repeat))
            found = replace(found, state=state, reason=reason, coverage=coverage)
            if state != "current":
                check_cell(context, cell)
                break
    except VulnbenchError as error:
        return replace(
            found, state="blocked" if isinstance(error, BadInput) else "unavailable", reason=str(error)
        )
    return found


def current_results(context: Context, cell: Cell) -> list[Result] | None:
    """The result of each repeat, when the cell is current."""
    if (found := state_of(context, cell)).state != "current":
        return None
    stored = (last_attempt(context, cell.slot(found.variant, repeat)) for repeat in repeats_of(context, cell))
    return [
        Result(evaluation, scorecard)
        for evaluation in stored
        if evaluation and (scorecard := newest_scorecard(context.workspace, evaluation.evaluation_id))
    ]


def last_attempt(context: Context, slot: str) -> Evaluation | None:
    """The newest evaluation, whether it worked or not. None when it is too old for `--fresh`."""
    previous, since = newest_evaluation(context.workspace, slot), context.settings.fresh_since
    return None if previous and since and previous.evaluated_at < since else previous


def current_evaluation(context: Context, prepared: Prepared, repeat: int) -> Evaluation | None:
    """The stored one that running the cell again would only repeat."""
    previous = last_attempt(context, prepared.cell.slot(prepared.variant, repeat))
    if previous and (previous.status == "complete" or upgrade.is_kept_tool_run(context, prepared, previous)):
        return None if why_stale(context, prepared, previous) else previous
    return None


def current_scorecard(context: Context, evaluation: Evaluation) -> Scorecard | None:
    """The stored one that scoring again would only repeat."""
    previous = newest_scorecard(context.workspace, evaluation.evaluation_id)
    # An error of its own means that part of the scoring is missing, and is worth another try.
    if previous and previous.error == evaluation.error:
        # Without a result there is nothing to judge, so a judge that does not answer is no obstacle.
        wanted = scoring_hash(context, evaluation.target, judged=evaluation.has_result)
        return previous if previous.scoring_hash == wanted else None
    return None


def why_stale(context: Context, prepared: Prepared, evaluation: Evaluation) -> str | None:
    """What has changed since the evaluation was made."""
    if not evaluation.inputs:
        return None if upgrade.is_kept_tool_run(context, prepared, evaluation) else upgrade.EARLIER_RELEASE
    inputs = inputs_of(context, prepared)
    if changed := [why for name, why in _CHANGES.items() if inputs.get(name) != evaluation.inputs.get(name)]:
        return " ".join(changed)
    scanned = available_scan(context, prepared.scan) if prepared.scan else None
    is_rescanned = scanned and scanned.scanned_at and scanned.scanned_at > evaluation.evaluated_at
    return "Its scan was made again." if is_rescanned else None


def kept_policy(card: Scorecard, family: type[Family]) -> str | None:
    """The policy that was chosen for it. None where it had the default, and so follows the default."""
    default = card.default_policy or _EARLIER_DEFAULTS.get(card.family)
    return card.policy if card.policy != default and card.policy in family.policies else None


class Today:
    """A target's labels and source as they are now, against which its stored results are stale or not."""

    def __init__(self, context: Context, name: str) -> None:
        self.context, self.name = context, name
        self.corpus: Corpus | None = None
        self.paths: list[Path] = []
        self._problem: str | None = None
        labels = None
        try:
            target = context.targets.get(name) or find_target(context.workspace, name)
            labels, self.paths = target.ground_truth, list(filter(None, [target.ground_truth, target.source]))
            if (portable := without_lost_source(target)) is not target:
                self.context = context.with_targets(portable)
            self.corpus = self.context.corpus(name)
        except BadInput as error:
            # Labels that are gone say nothing against a result. Labels that no longer fit do.
            self._problem = (
                f"The labels or the source changed: {error}" if labels and labels.exists() else None
            )

    def scoring_hash(self, policy: str) -> str:
        context = self.context.with_settings(policy=policy)
        return context.opened.once(("scoring", id(self), policy), lambda: scoring_hash(context, self.name))

    def free_family(self, result: Result) -> type[Family] | None:
        """The family that can score it again at no cost. Labels that moved with the source do not fit it."""
        if not self.corpus or (self.is_relabelled(result) and self.source_changed(result.evaluation)):
            return None
        family = self.context.families[self.corpus.truth.family]
        return None if family.needs_judge else family

    def why_stale(self, results: Sequence[Result]) -> list[str | None]:
        """What cannot be read any more is taken to be as the newest result found it."""
        scored = [each for each in results if each.evaluation.has_result]
        labels = max(scored, key=lambda each: each.scorecard.scored_at).scorecard.label_hash if scored else ""
        whole = (
            each.evaluation for each in scored if each.evaluation.source_hash and not each.evaluation.scope
        )
        sources = {
            each.variant_json.get("blind"): each.source_hash
            for each in sorted(whole, key=lambda each: each.evaluated_at)
        }

        pairs = {folder_of(side.prefix) for side in self.corpus.sides} if self.corpus else set()

        def why(result: Result) -> str | None:
            made = result.evaluation
            if (changed := self.source_changed(made)) is None and made.source_hash and not made.scope:
                changed = made.source_hash != sources[made.variant_json.get("blind")]
            if changed:
                return "The source has changed since it ran."
            if made.scope and not made.is_sample and pairs - set(map(folder_of, made.scope)):
                return "The target has gained pairs since it ran."
            if result.scorecard.label_hash != (self.corpus.truth.hash if self.corpus else labels):
                return "The labels have changed since it was scored."
            return self._problem

        return [why(each) if each.evaluation.has_result else None for each in results]

    def source_changed(self, made: Evaluation) -> bool | None:
        """None where it cannot be told."""
        corpus = self.corpus
        if not (corpus and corpus.root and made.source_hash):
            return None
        once = self.context.opened.once
        if "subset" not in made.variant_json and once(("subset", id(corpus)), lambda: corpus.is_subset):
            return None
        return not any(
            made.source_hash == once(("hash", id(corpus), files), partial(corpus.hash_of, files))
            for files in self._examined(corpus, made)
        )

    def _examined(self, corpus: Corpus, made: Evaluation) -> Iterator[tuple[str, ...]]:
        """The files that its hash may be of."""
        yield corpus.files
        yield _without_answers(corpus).files
        listed = made.scope
        if not (listed or made.inputs):  # release 0.1 chose its files by other rules
            listed = tuple(each.unit for each in load_units(self.context.workspace, made.evaluation_id))
        if listed and set(listed) <= set(corpus.all_files):
            yield listed

    def edits_since(self, made: Evaluation) -> tuple[str, ...]:
        """What the user has changed under its name. Its score holds, so it may be set against a later one."""
        if made.is_imported or not (made.inputs and made.has_result):
            return ()
        once, edits = self.context.opened.once, []
        own = once(("own version", made.condition), partial(_own_version, self.context, made.condition))
        if own and own != made.prompt_version:
            edits.append("condition since edited")
        price = once("prices", partial(Prices, self.context.workspace)).of(made.model) if made.model else None
        if price and (price.rates and fingerprint(price.rates, length=12)) != made.inputs.get("price"):
            edits.append("price since corrected")
        return tuple(edits)

    def is_relabelled(self, result: Result) -> bool:
        return bool(self.corpus and result.scorecard.label_hash != self.corpus.truth.hash)


def _own_version(context: Context, name: str) -> str | None:
    """Of a condition that has the user's own prompt or code."""
    with suppress(VulnbenchError):
        condition = context.condition(name)
        if condition.prompt_file or type(condition) in plugins(context.workspace).classes:
            return condition_version(context.workspace, condition)
    return None


def today_of(context: Context, target: str) -> Today:
    return context.opened.once(("today", target), lambda: Today(context, target))


def watched_paths(context: Context, targets: Iterable[str]) -> list[str]:
    """The files and folders whose change could make a result on these targets stale, or its score."""
    workspace, package = context.workspace, Path(__file__).parents[1]
    trees = [workspace.partitions, workspace.plugins, workspace.state / "targets"]
    paths = {*package.rglob("*.py"), workspace.resources / "prices.toml"}
    with suppress(BadInput):
        prompts = (each.prompt for each in context.declared.conditions.values())
        paths.update(workspace.root / prompt.expanduser() for prompt in prompts if prompt)
    for today in (today_of(context, each) for each in targets):
        trees += today.paths[:1]
        paths.update(today.paths)
        if today.corpus and (root := today.corpus.root):
            files = [root / each for each in today.corpus.files]
            paths |= {root, *files, *(each.parent for each in files)}
    paths.update(trees, *(tree.rglob("[!._]*") for tree in trees))
    return sorted(map(str, paths))


def _state(context: Context, prepared: Prepared | None, slot: str) -> tuple[State, str, float]:
    if not (previous := last_attempt(context, slot)):
        if prepared and upgrade.ran_under_earlier_defaults(context, prepared):
            return "stale", upgrade.EARLIER_RELEASE, 0.0
        return "missing", "It has not run with these settings.", 0.0
    card = newest_scorecard(context.workspace, previous.evaluation_id)
    if not card:
        return "unfinished", "Its findings are not scored yet.", previous.coverage or 0.0
    if not prepared:
        return "current", "", 1.0
    if previous.status == "not_applicable":
        # With a prompt version, it was prepared as far as this before it turned out not to apply.
        return ("current", "", 1.0) if previous.prompt_version else ("missing", "It applies now.", 0.0)
    if previous.status == "failed":
        return "unfinished", f"failed: {previous.error}", 0.0
    for name in filter(None, [previous.model, context.judge_of(previous.target)]):
        context.opened.once(("reachable", name), context.model(name).check_reachable)
    change = why_stale(context, prepared, previous)
    if card.status != "complete":
        reason = " ".join(filter(None, [f"{card.status}: {card.error}", change]))
        return "unfinished", reason, 0.0 if change else previous.coverage or 0.0
    if not change and not current_scorecard(context, previous):
        is_relabelled = card.label_hash != prepared.scope.corpus.truth.hash
        what = "The labels" if is_relabelled else "The policy, the judge or the scoring code"
        change = f"{what} changed. The findings are only scored again."
    return ("stale", change, 0.0) if change else ("current", "", 1.0)
