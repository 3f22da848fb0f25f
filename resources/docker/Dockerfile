# One image for the UI, the daemon and each run. The build context is the repository's root.
FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    # The workspace is mounted from the host, so its checkouts belong to another user.
    && git config --system --add safe.directory '*'

COPY pyproject.toml requirements.lock README.md LICENSE /src/
COPY vulnbench_dagster /src/vulnbench_dagster
RUN pip install --no-cache-dir --constraint /src/requirements.lock '/src[cluster]' bandit

ENV DAGSTER_HOME=/opt/dagster VULNBENCH_WORKSPACE=/workspace DAGSTER_DISABLE_TELEMETRY=1
WORKDIR /opt/dagster
COPY workspace.yaml resources/docker/dagster.yaml ./
