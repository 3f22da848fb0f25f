"""The readers of published sets of pairs, on small folders in their makers' layouts."""

import json
from datetime import date

from tests.support.apps import write_files
from vulnbench_dagster.corpora.base import LabelSource
from vulnbench_dagster.corpora.formats.pair_benchmarks import CweBenchJava, OssfCves, SastBench

OLD, NEW, SITE = "a" * 40, "b" * 40, "https://github.com/some/shop"


def only_pair(label_format, folder, files, inside=""):
    write_files(
        folder, {name: json.dumps(each) if name.endswith("json") else each for name, each in files.items()}
    )
    labels = LabelSource(folder / inside)
    assert label_format.recognises(labels)
    [pair] = label_format.pairs(labels)
    assert (pair.address, pair.vulnerable, pair.fixed[-1], pair.cwes) == (SITE, OLD, NEW, (22,))
    return pair


def test_openssf(tmp_path):
    before = {"commit": OLD, "weaknesses": [{"location": {"file": "bin/serve", "line": 7}}]}
    cve = {"CVE": "CVE-1", "repository": f"{SITE}.git", "prePatch": before, "postPatch": {"commit": NEW}}
    pair = only_pair(OssfCves(), tmp_path, {"CVE-1.json": cve | {"CWEs": ["CWE-022"]}})
    assert pair.locations == ("bin/serve:7",)


def test_cwe_bench_java_has_no_pair_whose_fix_is_only_in_tests(tmp_path):
    projects = "project_slug,cve_id,cwe_id,github_url,buggy_commit_id,fix_commit_ids\n" + "".join(
        f"p{number},CVE-{number},CWE-022,{SITE},{OLD},{'c' * 40};{NEW}\n" for number in (1, 2)
    )
    fixes = "project_slug,file,class,method\np1,src/A.java,A,read\np2,src/test/T.java,T,run\n"
    pair = only_pair(CweBenchJava(), tmp_path, {"project_info.csv": projects, "fix_info.csv": fixes})
    assert pair.methods == ("src/A.java:A.read",)


def test_sast_bench(tmp_path):
    origin = {"repo": "some/shop", "vulnerableCommit": OLD, "fixCommit": NEW}
    case = {
        "id": "SB-1",
        "canonicalKind": "path",
        "regions": [{"path": "a.go", "startLine": 3, "endLine": 9, "label": "vulnerable"}],
        "realWorld": origin | {"disclosure": {"ghsaPublished": "2026-02-03"}},
    }
    files = {
        "taxonomy/canonical_kinds.json": {"canonicalKinds": [{"id": "path", "cweMappings": ["CWE-22"]}]},
        "cases/full/real_world_disclosed/SB-1/case.json": case,
    }
    pair = only_pair(SastBench(), tmp_path, files, "cases/full")
    assert (pair.locations, pair.published) == (("a.go:3-9",), date(2026, 2, 3))
