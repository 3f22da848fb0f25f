# The Dagster instance. Paths are from the workspace, so that the command line, `vulnbench ui`
# and a plain `dagster dev` all keep their runs in one place.
run_storage:
  module: dagster._core.storage.runs
  class: SqliteRunStorage
  config:
    base_dir: .vulnbench/dagster/history

# Dagster's SQLite event log, made quicker.
event_log_storage:
  module: vulnbench_dagster.resources.events
  class: EventLog
  config:
    base_dir: .vulnbench/dagster/history/runs

schedule_storage:
  module: dagster._core.storage.schedules
  class: SqliteScheduleStorage
  config:
    base_dir: .vulnbench/dagster/schedules

local_artifact_storage:
  module: dagster.core.storage.root
  class: LocalArtifactStorage
  config:
    base_dir: .vulnbench/dagster

# Steps log through Dagster's events. Capturing their output would start two more processes for each run.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    max_concurrent_runs: 4
  # Each provider has a pool. This many cells call it at once, each with the provider's `concurrency`.
  pools:
    default_limit: 1

# Fails a run that never starts, so that it can be tried again.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

telemetry:
  enabled: false

nux:
  enabled: false
