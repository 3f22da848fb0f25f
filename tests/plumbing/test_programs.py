from vulnbench_dagster.plumbing.programs import run_program


def test_a_program_gets_the_allow_list_and_what_its_caller_adds(monkeypatch):
    for name in ("DATABASE_URL", "AWS_PROFILE", "LC_SECRET", "LC_TIME", "no_proxy"):
        monkeypatch.setenv(name, "C")
    printed = run_program(["env"], timeout=60, env={"ADDED": "C"}).stdout.splitlines()
    assert {line for line in printed if line.endswith("=C")} - {"LANG=C", "LC_ALL=C"} == {
        "LC_TIME=C",
        "no_proxy=C",
        "ADDED=C",
    }
