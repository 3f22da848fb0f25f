"""Runs the Foundry proof behind each label, and says what the result shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.proofs import Proof, ProofStatus
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.plumbing.programs import find_program
from vulnbench_dagster.plumbing.secrets import allowed_environment, variables_like
from vulnbench_dagster.scanners.forge_test import Ending, run_tests
from vulnbench_dagster.scanners.foundry import INSTALL_FORGE, scratch_project, solidity_files

TIMEOUT_SECONDS = 1800

Verdict = tuple[ProofStatus, str]


def has_proofs(labels: Sequence[Label]) -> bool:
    return any("poc" in label.details for label in labels)


def proof_root(corpus: Corpus) -> Path | None:
    """The source folder, or else the labels' own checkout: the first that holds one of the proofs."""
    files = [label.details["poc"] for label in corpus.truth.labels if "poc" in label.details]
    roots = filter(None, [corpus.root, corpus.truth.details.get("proof_root")])
    return next((root for root in roots if any((root / file).is_file() for file in files)), None)


def checkout_hash(root: Path) -> str:
    """Changes with any contract or proof, so that a stored result is never shown for other code."""
    paths = [*solidity_files(root), "foundry.toml", "remappings.txt"]
    return fingerprint({path: file_hash(root / path) for path in paths if (root / path).is_file()})


def claim_hash(label: Label) -> str:
    return fingerprint(asdict(label))


def prove(labels: Sequence[Label], root: Path) -> list[Proof]:
    verdicts = {label.label_id: verdict for label in labels if (verdict := _obstacle(label, root))}
    # One run for each set of variables, so that only a proof that asks for an RPC address can read it.
    runs: dict[tuple[str, ...], list[Label]] = defaultdict(list)
    for label in labels:
        if label.label_id not in verdicts:
            runs[tuple(sorted(label.details["requires_env"]))].append(label)
    for variables, together in runs.items():
        verdicts |= _run(together, root, variables)
    return [
        Proof(
            label_id=label.label_id,
            case_id=label.case_id,
            vulnerable=label.vulnerable,
            status=status,
            reason=why,
            claim_hash=claim_hash(label),
        )
        for label in labels
        for status, why in [verdicts[label.label_id]]
    ]


def _available() -> dict[str, str]:
    """Of our secrets, a proof may have an RPC address and no other."""
    return allowed_environment() | variables_like("*RPC_URL", "*_BLOCK", "*BLOCK_NUMBER", "*CHAIN_ID")


def _obstacle(label: Label, root: Path) -> Verdict | None:
    if "poc" not in label.details:
        return "not run", "the label names no proof"
    if not (root / label.details["poc"]).is_file():
        return "failed", f"{label.details['poc']} does not exist"
    if missing := [name for name in label.details["requires_env"] if not _available().get(name)]:
        return "not run", f"needs {', '.join(missing)}"
    if not find_program("forge"):
        return "not run", f"forge is not on PATH. {INSTALL_FORGE}"
    return None


def _run(labels: list[Label], root: Path, variables: tuple[str, ...]) -> dict[str, Verdict]:
    files = sorted({label.details["poc"] for label in labels})
    try:
        with scratch_project(root, TIMEOUT_SECONDS) as project:
            endings, broken = run_tests(project, files, {name: _available()[name] for name in variables})
    except CellFailed as error:
        return {label.label_id: ("failed", str(error)) for label in labels}
    return {
        label.label_id: _uncompiled(broken[file], root) if file in broken else judge_proof(label, endings)
        for label in labels
        for file in [label.details["poc"]]
    }


def _uncompiled(error: str, root: Path) -> Verdict:
    """A library that was never fetched says nothing about the label."""
    for library in root.glob("lib/*/"):
        if f"{library.name}/" in error and not any(library.iterdir()):
            return "not run", f"lib/{library.name} is empty. Run `git submodule update --init` in {root}."
    return "failed", f"does not compile: {error}"


def judge_proof(label: Label, endings: Sequence[Ending]) -> Verdict:
    proof = label.details
    suite = [
        ending
        for ending in endings
        if ending.file == proof["poc"] and proof["poc_contract"] in (None, ending.contract)
    ]
    exploits = [ending for ending in suite if proof["poc_test"] in (None, ending.test)]
    others = [ending for ending in suite if ending not in exploits]
    # forge reports a set-up that reverts or skips in place of the tests.
    set_up = [ending for ending in suite if ending.test in ("setUp", "constructor")]
    if skipped := [ending for ending in exploits + set_up if ending.status == "Skipped"]:
        return "not run", f"the proof skipped itself{_because(skipped[0])}"
    if set_up:
        return "failed", f"{set_up[0].test} failed{_because(set_up[0])}"
    if not exploits:
        return "failed", f"{proof['poc']} has no test {proof['poc_test'] or 'at all'}"
    failures = [ending for ending in exploits if ending.status != "Success"]
    if label.vulnerable:
        if failures:
            return "failed", f"the exploit fails{_because(failures[0])}"
        return "proven", "the exploit works"
    if len(failures) < len(exploits):
        return "failed", "the exploit works on the twin too"
    # An exploit also fails on a contract that does not work at all.
    if faults := [ending for ending in others if ending.status == "Failure"]:
        return "failed", f"the twin fails {faults[0].test}{_because(faults[0])}"
    return "proven", f"the exploit fails on the twin{_because(failures[0])}"


def _because(ending: Ending) -> str:
    return f": {ending.reason[:300]}" if ending.reason else ""
