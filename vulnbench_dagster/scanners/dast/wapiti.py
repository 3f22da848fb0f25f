"""One scan by Wapiti, run as a program."""

import re
import tempfile
from pathlib import Path

import httpx2

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.wapiti import WapitiJson
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.plumbing.programs import find_program, last_words, run_program
from vulnbench_dagster.scanners.base import Setup
from vulnbench_dagster.scanners.dast.knobs import DastKnobs
from vulnbench_dagster.scanners.dast.site import Site

# Wapiti says these only in its log, and then exits 0.
_BROKEN = re.compile(
    r"An exception occurred in module \w+|Module \w+ seems broken|Missing dependencies for module \w+"
)
_SKIPPED = re.compile(r"(\d+) requests were skipped due to network issues")


class WapitiScan:
    def __init__(self, site: Site, knobs: DastKnobs) -> None:
        self._site = site
        self._knobs = knobs

    def setup(self) -> Setup:
        self._check_app()
        if not find_program("wapiti"):
            raise CellFailed("Wapiti is not on PATH. Install it: uv tool install --python 3.12 wapiti3")
        process = run_program(["wapiti", "--version"], timeout=120)
        if process.returncode != 0:
            raise CellFailed(f"Wapiti does not start: {last_words(process)}")
        return Setup({"wapiti": process.stdout.split()[-1]})

    def run(self) -> tuple[Report, str]:
        with tempfile.TemporaryDirectory(prefix="vulnbench-wapiti-") as scratch:
            output = Path(scratch, "report.json")
            process = run_program(
                self._command(output),
                cwd=output.parent,
                timeout=self._knobs.wapiti_timeout,
                env={"no_proxy": "*"},
            )
            if process.returncode != 0 or not output.exists():
                raise CellFailed(f"Wapiti ended with code {process.returncode}: {last_words(process)}")
            raw = read_text(output)
        self._check_app()
        report = WapitiJson().read(Document("Wapiti's report", raw))
        log = process.stdout + process.stderr
        if broken := sorted(set(_BROKEN.findall(log))):
            report.problems.append(Unit(WHOLE_RUN, "failed", f"Wapiti: {'; '.join(broken)}."))
        if skipped := sum(map(int, _SKIPPED.findall(log))):
            report.notes.append(f"{skipped} of Wapiti's attack requests got no answer.")
        return report, raw

    def _command(self, output: Path) -> list[str]:
        return [
            "wapiti",
            f"--url={self._site}",
            "--scope=folder",
            f"--module={','.join(self._knobs.wapiti_modules)}",
            # Without these two, Wapiti uploads crash reports and has the app call its makers' server.
            "--no-bugreport",
            f"--endpoint={self._site}",
            f"--store-session={output.parent}",
            f"--store-config={output.parent}",
            "--format=json",
            f"--output={output}",
        ]

    def _check_app(self) -> None:
        # A test app's certificate is self-signed, and Wapiti does not check it either.
        try:
            reply = httpx2.get(self._site.root, verify=False, trust_env=False, timeout=60)
        except httpx2.HTTPError as error:
            raise self._site.down(error) from None
        self._site.check_answer(reply.status_code, reply.headers.get("location"), crawling=True)
