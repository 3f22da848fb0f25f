"""Plug-ins, as a user would write them."""

# As docs/extending.md gave it in the first release.
FOCUS = '''
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs


class FocusKnobs(FileKnobs):
    focus: str = "input from requests"
    """What the model is told to follow."""


class Focus(Condition[FocusKnobs]):
    """The model reads each file, and is told what to follow."""

    id = "X1"
    title = "Focused review"
    knobs = FocusKnobs

    def detect(self, bench: Workbench[FocusKnobs]) -> Outcome:
        guidance = f"Follow {bench.knobs.focus}."
        return bench.each_file(lambda file, ask: review(ask, bench.brief, listing(file), guidance=guidance))
'''

IMPORTER = """
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Importer, Report


class Lines(Importer):
    name = "lines"

    def recognises(self, document):
        return document.text.startswith("LINES")

    def read(self, document):
        rows = [line.split() for line in document.text.splitlines()[1:]]
        found = [Finding(file=file, line=int(line), cwes=(int(cwe),)) for file, line, cwe in rows]
        return Report(tool="lines", findings=found)
"""

SCANNER = """
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.scanners.base import Scanner, Setup

from ._words import WORD


class Grep(Scanner):
    name = "grep"
    knobs = SampleKnobs

    def setup(self, job):
        return Setup({"grep": "1"})

    def scan(self, job):
        hits = [path for path in job.view.files if WORD in job.view.read(path).text]
        found = [Finding(file=path, line=2) for path in hits]
        return Report(tool="grep", findings=found, scanned=job.view.files), ""


class GrepAlone(Condition):
    id = "G1"
    title = "Grep alone"
    knobs = SampleKnobs
    uses_model = False
    scanner = Grep

    def detect(self, bench):
        return outcome_of(bench.scan)
"""

PROVIDER = """
from vulnbench_dagster.core.chat import Completion
from vulnbench_dagster.providers.base import Provider


class Silent(Provider):
    prefix = "silent"
    is_free = True

    def complete(self, request, repeat):
        text = '{"findings": []}'
        return Completion(text=text, status="ok", stop_reason="stop", input_tokens=1, output_tokens=1)
"""

LABELS_AND_FAMILY = """
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.corpora.base import LabelFormat
from vulnbench_dagster.scoring.base import Family, Scored, match_on


class BadFiles(LabelFormat):
    name = "bad-files"

    def recognises(self, labels):
        return labels.document.text.startswith("BAD")

    def read(self, labels, target):
        names = labels.document.text.split()[1:]
        found = tuple(Label(label_id=name, file=name) for name in names)
        return GroundTruth(kind=self.name, family="by-file", labels=found)


class ByFile(Family):
    name = "by-file"
    policies = ("any",)
    headline = "recall"

    def score(self, task):
        flagged = {finding.file: index for index, finding in task.alarms()}
        matches = [
            match_on("TP" if label.file in flagged else "FN", label, flagged.get(label.file), "by file")
            for label in task.truth.labels
        ]
        return Scored(matches=matches, metrics=self.pooled(matches))
"""


def plug_in(workspace, **files):
    workspace.plugins.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (workspace.plugins / f"{name}.py").write_text(text)
