import json
import random
from datetime import date
from types import SimpleNamespace

import pytest

from tests.support import audit_sites as made
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.datasets import pages as pages_module
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.pages import Pages
from vulnbench_dagster.datasets.scrape import scrape

KILN = "/reports/2025-03-kiln"
MILL = f"/raw/audits/{made.SHERLOCK_FILE}"
UNTIL = date(2025, 5, 31)


@pytest.fixture
def run(site, tmp_path):
    def go(*platforms, offline=False, **changes):
        options = DatasetOptions(
            **{"platforms": platforms, "months": 3, "pause": 0, "sites": site.sites} | changes
        )
        return scrape(options, Pages(tmp_path / "pages", options, offline=offline), UNTIL, Progress())

    return go


def summary(project):
    return (
        project.project_id,
        str(project.contest_date),
        [(code.repo_url, code.commit) for code in project.codebases],
        [(found.finding_id[-4:], found.severity, found.title) for found in project.vulnerabilities],
    )


def test_code4rena_gives_the_scope_at_the_commit_cited_most_and_no_mitigation_review(run):
    result = run("code4rena")
    (project,) = result.projects
    assert summary(project) == (
        "code4rena_kiln-vaults_2025_05",
        "2025-03-10",
        [(f"{made.OWNER}/2025-03-kiln", made.AUDITED)],
        [
            ("H-01", "high", "Anyone can call drain"),
            ("M-01", "medium", "Fees round down"),
            ("L-01", "low", "No event"),
            ("I-01", "informational", "Typo"),
        ],
    )
    assert project.vulnerabilities[0].description == "No check on the caller.\n\nImpact\n\nfunds = 0;"
    assert (result.as_json()["period_start"], result.errors) == ("2025-02-28", {})


def test_code4renas_repositories_are_read_page_by_page_and_dated_by_their_reports(run, site):
    def listing(*names):
        return json.dumps(
            [{"name": n, "html_url": f"{site.url}/{n}", "default_branch": "main"} for n in names]
        )

    site.pages |= {
        "/repos": listing("2021-01-old-findings", "2024-12-kiln", "2024-12-kiln-mitigation-findings"),
        "/repos?page=2": listing("2024-12-kiln-findings", "2025-01-unpublished-findings"),
        "/repos?page=3": listing(),
        "/2024-12-kiln-findings/raw/main/report.md": made.CODE4RENA_MARKDOWN,
    }
    sites = {"code4rena": f"{site.url}/repos"}
    result = run("code4rena", sites=sites, months=6)
    assert [summary(project) for project in result.projects] == [
        (
            "code4rena_kiln-vaults_2025_02",
            "2024-12-20",
            [(f"{made.OWNER}/2024-12-kiln", made.AUDITED)],
            [
                ("H-01", "high", "Anyone can call drain"),
                ("M-01", "medium", "Fees round down"),
                ("M-02", "medium", "Added late."),
            ],
        )
    ]
    assert (list(result.left_out.values()), result.errors) == (["no report was published there"], {})
    assert run("code4rena", sites=sites, months=5).projects == []  # from 31 December

    site.failures = {"/repos?page=2": [403]}
    cut_short = run("code4rena", sites=sites, months=6)
    assert (cut_short.projects, len(cut_short.errors)) == ([], 1)


def test_cantina_takes_no_inner_heading_for_a_finding_and_leaves_out_a_page_without_text(run, site):
    result = run("cantina")
    assert [summary(project) for project in result.projects] == [
        (
            "cantina_loom-pool_2025_05",
            "2025-05-02",
            [(f"{made.OWNER}/loom", made.AUDITED)],
            [("C-01", "critical", "Stale price")],
        )
    ]
    assert (list(result.left_out), result.errors) == ([f"{site.url}/portfolio/c2"], {})


def test_sherlock_gives_the_audited_commit_and_never_the_fixed_one(run):
    result = run("sherlock")
    (project,) = result.projects
    assert summary(project) == (
        "sherlock_mill-2_2025_04",
        "2025-04-21",
        [(f"{made.OWNER}/mill", made.AUDITED), (f"{made.OWNER}/wheel", "")],
        [("H-01", "high", "Shares can be inflated by a gift"), ("M-01", "medium", "No deadline")],
    )
    assert project.vulnerabilities[0].description.endswith("below.")
    assert list(result.left_out.values()) == ["it has no date"]


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("/reports", "<p>A new design</p>", "lists no report"),
        ("/portfolio", "<p>A new design</p>", "lists no report"),
        ("/tree/audits", made.sherlock_index("a.pdf", total=1200), "whole folder"),
        (KILN, "<p>Prove that you are human</p>", "has no report"),
        (KILN, made.CODE4RENA_REPORT.replace("[M-01] Fees", "M1. Fees"), "0 findings under 'Medium"),
        (KILN, made.CODE4RENA_REPORT.replace("High Risk", "Grave"), "counts 1 high"),
        ("/portfolio/c1", made.CANTINA_REPORT.replace("ol>", "ul>"), "counts 1 critical"),
        (MILL, made.pdf(made.SHERLOCK_TEXT.replace("\nIssue M-1", "\nM1")), "counts 1 medium"),
        (MILL, "<p>no PDF</p>", "PDF cannot be read"),
    ],
    ids=range(9),
)
def test_a_changed_layout_is_an_error_that_costs_one_project_and_is_asked_again(run, site, path, page, cause):
    good, site.pages[path] = site.pages[path], page
    result = run()
    (error,) = result.errors.values()
    assert cause in error
    assert len(result.projects) == 2
    site.pages[path] = good
    assert len(run().projects) == 3


def test_saved_pages_give_the_same_data_set_with_no_new_report_request(run, site):
    first = run().as_json()
    site.requests.clear()
    assert run(offline=True).as_json() == first
    assert site.requests == []
    assert run().as_json() == first
    assert site.requests == ["/portfolio", "/reports", "/tree/audits"]


def test_passing_failures_are_retried_and_lasting_ones_reported(run, site):
    site.failures = {KILN: [429, 503], "/portfolio/c1": [404], MILL: [500] * 9}
    result = run()
    assert [project.platform for project in result.projects] == ["code4rena"]
    assert [error[-3:] for error in result.errors.values()] == ["404", "500"]
    assert [site.requests.count(path) for path in (KILN, "/portfolio/c1", MILL)] == [3, 1, 4]


def test_requests_are_spaced_and_a_wait_that_the_server_asks_for_is_kept(run, site, monkeypatch):
    pauses, waits = [], []
    monkeypatch.setattr(pages_module, "time", SimpleNamespace(sleep=pauses.append, monotonic=lambda: 0))
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waits.append))
    site.failures, site.retry_after = {KILN: [429]}, "40"
    run("code4rena", pause=2)
    assert (pauses, waits) == ([0, 2, 2], [40])


def test_two_contests_of_one_name_and_month_get_two_ids(run, site):
    site.pages["/reports"] = made.code4rena_index(
        *((key, "Kiln", "2025-04-01", "2025-05-01") for key in "ab")
    )
    site.pages |= {f"/reports/{key}": made.CODE4RENA_REPORT for key in "ab"}
    assert len({project.project_id for project in run("code4rena").projects}) == 2


def test_an_unknown_platform_is_refused_before_any_request(run, site):
    with pytest.raises(BadInput, match="Did you mean 'sherlock'"):
        run("cantina", "sherlok")
    assert site.requests == []


def test_damaged_pages_give_errors_and_never_a_crash_or_an_empty_project():
    dice = random.Random(5)
    good = {path: page.encode() if isinstance(page, str) else page for path, page in made.pages().items()}
    paths = {"code4rena": "/reports", "cantina": "/portfolio", "sherlock": "/tree/audits"}

    def damaged(url, changes=False):
        page = good.get(url.replace("%20", " ").replace("%23", "#"), b"")
        cut = dice.randrange(len(page) + 1)
        return (
            page[:cut] + dice.choice([b"", b"9", b"\xff", b'"']) + page[cut + dice.choice([0, 1, 9, 200]) :]
        )

    pages = SimpleNamespace(get=damaged, forget=lambda url: None)
    results = [scrape(DatasetOptions(sites=paths), pages, UNTIL, Progress()) for _ in range(150)]
    assert all(project.vulnerabilities for result in results for project in result.projects)
    assert any(result.errors for result in results)
