"""Runs a program of a Docker image, where it sees one scratch folder and nothing else of this machine."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.plumbing.sandbox import INSIDE, with_forwarder

_LOOK_AGAIN_SECONDS = 0.2


@dataclass(frozen=True)
class Container:
    scratch: Path
    image: str
    has_network: bool = False

    def run(
        self,
        arguments: Sequence[str],
        *,
        timeout: float,
        cwd: Path,
        env: Mapping[str, str | None],
        name: str,
        stop: threading.Event | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """As `run_program`."""
        (self.scratch / "home").mkdir(exist_ok=True)
        variables = {"HOME": f"{INSIDE}/home", **env}
        stop, deadline = stop or threading.Event(), time.monotonic() + timeout
        with _engine(self.image) as client:
            container = client.containers.create(
                self.image,
                entrypoint=with_forwarder(self.scratch, "python3", arguments),
                working_dir=str(cwd),
                environment={variable: value for variable, value in variables.items() if value is not None},
                use_config_proxy=False,  # a proxy's address may hold a password
                volumes=[f"{self.scratch}:{INSIDE}"],
                network_mode="host" if self.has_network else "none",
                user=f"{os.getuid()}:{os.getgid()}",
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                init=True,
            )
            try:
                container.start()
                while container.status != "exited":
                    if stop.wait(_LOOK_AGAIN_SECONDS) or time.monotonic() > deadline:
                        raise CellFailed(f"{name} did not finish within {timeout:g} s.")
                    container.reload()
                logs = (container.logs(stdout=is_output, stderr=not is_output) for is_output in (True, False))
                output, errors = (each.decode(errors="replace") for each in logs)
            finally:
                container.remove(force=True, v=True)
        return subprocess.CompletedProcess(arguments, container.attrs["State"]["ExitCode"], output, errors)


def image_id(image: str) -> str:
    """A tag may move."""
    with _engine(image) as client:
        return str(client.images.get(image).id)


@contextmanager
def _engine(image: str) -> Iterator[Any]:
    import docker

    try:
        with closing(docker.from_env()) as client:
            yield client
    except docker.errors.ImageNotFound:
        raise CellFailed(f"Docker has no image {image}. Pull it or build it first.") from None
    except (docker.errors.DockerException, OSError) as error:
        raise CellFailed(f"Cannot run {image}. Start Docker, or set DOCKER_HOST. {error}") from None
