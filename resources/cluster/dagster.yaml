# The Dagster instance for several machines. Copy it over resources/dagster.yaml: see docs/deployment.md.
storage:
  postgres:
    postgres_db:
      # The driver that dagster-postgres installs. SQLAlchemy's default is another.
      scheme: postgresql+psycopg2
      hostname:
        env: VULNBENCH_POSTGRES_HOST
      port: 5432
      db_name: vulnbench
      username: vulnbench
      password:
        env: VULNBENCH_POSTGRES_PASSWORD

# A whole run is one Celery task, so its steps still share one process.
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: VULNBENCH_REDIS_URL
    backend:
      env: VULNBENCH_REDIS_URL

local_artifact_storage:
  module: dagster.core.storage.root
  class: LocalArtifactStorage
  config:
    base_dir: .vulnbench/dagster

compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  # Set this to the sum of the workers' --runs.
  runs:
    max_concurrent_runs: 2
  # Cells that call one provider at once, over all machines.
  pools:
    default_limit: 2

# Fails a run that no worker has taken up, so that it can be tried again.
run_monitoring:
  enabled: true
  start_timeout_seconds: 3600

telemetry:
  enabled: false

nux:
  enabled: false
