"""The Compose stack, as far as it can be checked with no container engine."""

import json
import os
import subprocess

import pytest

from tests.support.needs import ROOT, program
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.resources.instance import open_instance

FOLDER = ROOT / "resources/docker"


@pytest.fixture(scope="module")
def stack():
    command = [program("docker-compose"), "--file", FOLDER / "compose.yaml", "config", "--format", "json"]
    bare = {"PATH": os.environ["PATH"], "PWD": str(ROOT)}
    validated = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert (validated.returncode, validated.stderr) == (0, "")
    return json.loads(validated.stdout)


def test_every_port_is_on_loopback(stack):
    ports = [port for service in stack["services"].values() for port in service.get("ports", [])]
    assert sorted((port["host_ip"], port["target"]) for port in ports) == [
        ("127.0.0.1", number) for number in (3000, 8090, 8443)
    ]


def test_neither_the_app_nor_the_proxy_reaches_the_ui_or_the_database(stack):
    def networks(*names):
        return {network for name in names for network in stack["services"][name]["networks"]}

    assert networks("benchmark", "zap").isdisjoint(networks("ui", "postgres"))
    assert networks("benchmark") <= networks("zap")


def test_the_instance_loads_and_names_only_what_the_stack_has(stack, workspace, use_instance):
    use_instance("docker")
    with open_instance(workspace) as instance:
        launcher = instance.run_launcher
        assert (type(launcher).__name__, type(instance.run_storage).__name__) == (
            "DockerRunLauncher",
            "PostgresRunStorage",
        )
    daemon = stack["services"]["daemon"]
    assert launcher.image == daemon["image"]
    assert set(launcher.env_vars) <= set(daemon["environment"])
    assert set(launcher.networks) == {stack["networks"][name]["name"] for name in daemon["networks"]}
    assert launcher.container_kwargs["volumes"] == [f"{stack['volumes']['workspace']['name']}:/workspace"]


def test_the_image_copies_exactly_what_its_context_holds():
    lines = (FOLDER / "Dockerfile").read_text().splitlines()
    copied = {name for line in lines if line.startswith("COPY ") for name in line.split()[1:-1]}
    kept = (FOLDER / "Dockerfile.dockerignore").read_text().splitlines()
    assert copied == {line[1:] for line in kept if line.startswith("!")}
    assert [name for name in copied if not (ROOT / name).exists()] == []


def test_the_app_is_built_at_the_commit_of_its_labels():
    assert (
        f"COMMIT={catalog().apps['BenchmarkJava'].commit}\n" in (FOLDER / "benchmark.Dockerfile").read_text()
    )
