"""Worlds of detectors made from real tools' verdicts, and seeded races in them. No model is called."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from tests.support.needs import shared_data
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.race.course import Course
from vulnbench_dagster.imports.submissions import submit_to_target
from vulnbench_dagster.scoring.base import Task

CELLS = 12


class World:
    """Each tool's verdicts on some targets. A target's files are those that hold a label or a finding."""

    def __init__(self, workspace, labels, reports):
        """`reports` gives, for each tool, its file on each target. Where it has none, it found nothing."""
        targets = {name: Target(name=name, ground_truth=path) for name, path in labels.items()}
        context = Context(workspace, targets=targets)
        corpora, verdicts = {}, {tool: {} for tool in reports}
        for name in targets:
            corpus, family = context.corpus(name), context.family(name)
            placed = {label.label_id: label.file or label.label_id for label in corpus.truth.labels}
            files = set(placed.values())
            for tool, paths in reports.items():
                [read] = submit_to_target(context, name, paths[name], tool) if name in paths else [None]
                findings = read.report.findings if read else []
                matches = family.score(Task(corpus.truth, findings, family.policy(None))).matches
                strays = (each for each in matches if each.outcome == "FP" and not each.label_id)
                files |= {findings[each.finding_index].file for each in strays} - {None}
                verdicts[tool][name] = matches, findings
            corpora[name] = replace(corpus, files=tuple(sorted(files)), placed=placed)
        self.course = cache(partial(Course, corpora, family.headline))
        self.tools = {
            tool: sum(self.course(0).counts(name, *each) for name, each in own.items())
            for tool, own in verdicts.items()
        }

    def race(self, seed, detectors):
        """Whether the true best is in the result, the share of the calls made, and the size of the result."""
        course, cells = self.course(seed), detectors(np.random.default_rng(seed), self.tools)
        scores = course.look(np.array(cells), course.whole).scores
        files = {}
        for ended in course.rounds(len(cells), lambda number, sizes: cells[number]):
            files |= dict.fromkeys(ended.scores, sum(ended.sizes.values()))
        share = sum(files.values()) / len(cells) / sum(course.whole.values())
        return scores[ended.left].max() == scores.max(), share, len(ended.left)


def benchmark_java(workspace):
    folder = shared_data("owasp-java")
    reports = {
        "semgrep": {"java": shared_data("owasp-java/semgrep-1.190.json")},
        "zap": {"java": folder / "Benchmark_1.2-ZAPweekly-20160905.xml"},
    }
    return World(workspace, {"java": folder / "expectedresults-1.2.csv"}, reports)


def realvuln(workspace, folder):
    """The first run of each detector."""
    reports = {}
    for path in sorted([*folder.glob("scan-results/*/*/results.json"), *folder.glob("*/*/*/run-1.json")]):
        reports.setdefault(path.parent.name, {})[path.parents[1].name] = path
    return World(workspace, {path.name: path for path in sorted(folder.glob("ground-truth/*/"))}, reports)


def blend(random, tools, skill, semgrep):
    """On each file it is right with the chance `skill`, and else says what Semgrep or ZAP said."""
    tp, fp, fn, tn = tools["semgrep"].T
    right = np.stack([tp + fn, 0 * fp, 0 * fn, fp + tn], axis=1)
    is_right, is_semgrep = random.random((2, len(right), 1)) < [[[skill]], [[semgrep]]]
    return np.where(is_right, right, np.where(is_semgrep, tools["semgrep"], tools["zap"]))


def unlike(random, tools):
    return [blend(random, tools, random.uniform(0, 0.5), random.random()) for _ in range(CELLS)]


def nearly_tied(random, tools):
    return [blend(random, tools, random.uniform(0.2, 0.22), 0.5) for _ in range(CELLS)]


def published(random, tools):
    return [tools[name] for name in random.choice(sorted(tools), CELLS, replace=False)]
