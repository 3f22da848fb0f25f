# The Dagster instance of compose.yaml: each run gets a container.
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

run_launcher:
  module: dagster_docker
  class: DockerRunLauncher
  config:
    image: vulnbench:local
    networks: [vulnbench-control, vulnbench-scan]
    # Names only: the values come from the daemon's environment.
    env_vars:
      - VULNBENCH_POSTGRES_HOST
      - VULNBENCH_POSTGRES_PASSWORD
      - VULNBENCH_ZAP_API_KEY
      - ANTHROPIC_API_KEY
      - OPENAI_API_KEY
      - OPENAI_BASE_URL
      - OLLAMA_HOST
    container_kwargs:
      auto_remove: true
      volumes: ["vulnbench-workspace:/workspace"]
      extra_hosts:
        host.docker.internal: host-gateway

local_artifact_storage:
  module: dagster.core.storage.root
  class: LocalArtifactStorage
  config:
    base_dir: /workspace/.vulnbench/dagster

compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    max_concurrent_runs: 4
  pools:
    default_limit: 1

# It would fail each run that a command makes, for having no container. The sensor finds killed runs itself.
run_monitoring:
  enabled: false

telemetry:
  enabled: false

nux:
  enabled: false
