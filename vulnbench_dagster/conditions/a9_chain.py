from vulnbench_dagster.analysis.cwe_catalog import top_25
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.answers import findings_in, findings_shape
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import how_to_name
from vulnbench_dagster.conditions.steps.summary import summarize, with_summary
from vulnbench_dagster.conditions.steps.verify import verify
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.session import Ask


class Chain(Condition[FileKnobs]):
    """Three calls a file: summarize it, flag candidates from MITRE's Top 25, and verify each one.

    It cannot report another CWE, so its scorecard states the highest recall that it could reach. Where CWEs
    do not fit, it hunts the target's own classes, or any flaw.
    """

    id = "A9"
    title = "Top-25 hunt in three steps"
    knobs = FileKnobs

    def detect(self, bench: Workbench[FileKnobs]) -> Outcome:
        hunted = {entry.id: entry.name for entry in top_25()} if bench.brief.answer == "cwe" else {}
        names = "\n".join(f"CWE-{number} {name}" for number, name in hunted.items())
        wanted = prompt(__file__, "a9_chain_top_25.txt", names=names) if hunted else how_to_name(bench.brief)
        system = Message("system", prompt(__file__, "a9_chain_flag.txt", wanted=wanted))
        dropped: dict[str, int] = {}

        def work(file: SourceFile, ask: Ask) -> list[Finding]:
            question = Message("user", with_summary(summarize(ask, file), file))
            flagged = findings_in(ask([system, question], findings_shape(bench.brief)))
            candidates = [each for each in flagged if not hunted or each.cwe in hunted]
            dropped[file.path] = len(flagged) - len(candidates)
            return verify(ask, listing(file), candidates)

        outcome = bench.each_file(work)
        if hunted:
            bench.trace |= {"reportable_cwes": list(hunted), "outside_top_25": sum(dropped.values())}
        return outcome
