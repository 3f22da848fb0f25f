# vulnbench with PostgreSQL, a container for each run, ZAP and the Benchmark app. See docs/deployment.md.
name: vulnbench

x-dagster: &dagster
  image: vulnbench:local
  pull_policy: never
  restart: unless-stopped
  environment:
    VULNBENCH_POSTGRES_HOST: postgres
    VULNBENCH_POSTGRES_PASSWORD: ${VULNBENCH_POSTGRES_PASSWORD:-}
    VULNBENCH_ZAP_API_KEY: ${VULNBENCH_ZAP_API_KEY:-}
    VULNBENCH_WEBHOOK_URL: ${VULNBENCH_WEBHOOK_URL:-}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    OPENAI_BASE_URL: ${OPENAI_BASE_URL:-https://api.openai.com/v1}
    # The host's own OLLAMA_HOST names a loopback address, which in a container is the container.
    OLLAMA_HOST: ${VULNBENCH_OLLAMA_HOST:-http://host.docker.internal:11434}
  extra_hosts: ["host.docker.internal:host-gateway"]
  volumes:
    - workspace:/workspace
    # To start and to stop the containers of runs, which do not get it themselves.
    - /var/run/docker.sock:/var/run/docker.sock

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: vulnbench
      # The image does not start with an empty one.
      POSTGRES_PASSWORD: ${VULNBENCH_POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [control]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=vulnbench]
      interval: 5s
      retries: 20

  daemon:
    <<: *dagster
    build:
      context: ../..
      dockerfile: resources/docker/Dockerfile
    command: [dagster-daemon, run]
    networks: [control, scan]
    depends_on:
      postgres:
        condition: service_healthy

  ui:
    <<: *dagster
    command: [dagster-webserver, --host=0.0.0.0, --port=3000]
    ports: ["127.0.0.1:3000:3000"]
    networks: [control]
    depends_on: [daemon]

  zap:
    image: zaproxy/zap-stable
    environment:
      VULNBENCH_ZAP_API_KEY: ${VULNBENCH_ZAP_API_KEY:-}
    # -silent: no check for updates, and no telemetry.
    command:
      - sh
      - -c
      - >-
        exec zap.sh -daemon -silent -host 0.0.0.0 -port 8090
        -config "api.key=$${VULNBENCH_ZAP_API_KEY:?}"
        -config 'api.addrs.addr.name=.*' -config api.addrs.addr.regex=true
        -config alert.systemicLimit=0
    ports: ["127.0.0.1:8090:8090"]
    networks: [scan, attack]

  benchmark:
    build:
      context: .
      dockerfile: benchmark.Dockerfile
    ports: ["127.0.0.1:8443:8443"]
    networks: [attack]

# The Benchmark app runs what it is sent, and ZAP is a proxy. Neither shares a network with the UI or the database.
networks:
  control:
    name: vulnbench-control
  scan:
    name: vulnbench-scan
  attack:

volumes:
  postgres:
  # A folder of the host, under a fixed name so that dagster.yaml can mount it too.
  workspace:
    name: vulnbench-workspace
    driver_opts:
      type: none
      o: bind
      device: ${VULNBENCH_WORKSPACE:-${PWD}}
