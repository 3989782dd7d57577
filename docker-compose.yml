# PostgreSQL for Temporal and the records, Temporal with its UI, and wavelock's worker and console. See docs/operations.md.
# Temporal has no authentication here, so ports are published on loopback only.
name: wavelock

x-password: &password ${POSTGRES_PASSWORD:-temporal}

# For links, so it is the address at which people open the UI. The config's `temporal.ui` outranks it.
x-ui: &ui ${WAVELOCK_TEMPORAL_UI:-http://127.0.0.1:8233}

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: '5' }

x-job: &job
  image: temporalio/admin-tools:1.30.6
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes:
    - ./production:/production:ro

services:
  postgres:
    <<: *service
    image: postgres:16.11
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      start_period: 2m

  schema:
    <<: *job
    command: [/production/schema.sh]
    environment:
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  records:
    <<: *job
    image: postgres:16.11
    command: [/production/records.sh]
    environment:
      PGHOST: postgres
      PGUSER: temporal
      PGPASSWORD: *password
      RECORDS_PASSWORD: ${RECORDS_PASSWORD:-wavelock}
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.30.6
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      # Fixed for good by the first start. Installations that never set it have 4.
      NUM_HISTORY_SHARDS: ${NUM_HISTORY_SHARDS:-4}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: config/dynamicconfig/wavelock.yaml
    volumes:
      - ./production/dynamic-config.yaml:/etc/temporal/config/dynamicconfig/wavelock.yaml:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 5s
      start_period: 2m
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *job
    command: [/production/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    <<: *service
    image: temporalio/ui:2.34.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '8080']
      interval: 10s
      start_period: 1m
    depends_on:
      temporal: { condition: service_healthy }

  worker:
    <<: *service
    build: .
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      WAVELOCK_TEMPORAL_UI: *ui
      # Used once the config has `database: { urlEnv: WAVELOCK_DATABASE_URL }`.
      WAVELOCK_DATABASE_URL: postgres://wavelock:${RECORDS_PASSWORD:-wavelock}@postgres/wavelock
    env_file:
      - { path: '${WAVELOCK_SITE:-./site}/worker.env', required: false }
    volumes:
      # Folders, not single files: an editor replaces a file, and the container would keep the old one.
      - type: bind
        source: ${WAVELOCK_SITE:-./site}
        target: /srv/wavelock
        bind: { create_host_path: false }
      - type: bind
        source: ${WAVELOCK_SITE:-./site}/ssh
        target: /home/node/.ssh
        read_only: true
        bind: { create_host_path: false }
      - worker-state:/srv/wavelock/.wavelock
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    stop_grace_period: 1m
    depends_on:
      namespace: { condition: service_completed_successfully }
      records: { condition: service_completed_successfully }

  console:
    <<: *service
    build: .
    # Its log is no place for the link. `docker compose exec console wavelock console --print-link` prints it.
    command: [console, --listen, '0.0.0.0:8234', --hide-link]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      WAVELOCK_TEMPORAL_UI: *ui
    env_file:
      - { path: '${WAVELOCK_SITE:-./site}/console.env', required: false }
    volumes:
      - type: bind
        source: ${WAVELOCK_SITE:-./site}
        target: /srv/wavelock
        read_only: true
        bind: { create_host_path: false }
      # It holds the secret, with which the worker checks what the console signs.
      - worker-state:/srv/wavelock/.wavelock
    # It reaches no host, so the worker's keys are hidden from it.
    tmpfs: [/srv/wavelock/ssh]
    ports:
      - 127.0.0.1:8234:8234
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, '*', 'http://127.0.0.1:8234/health']
      interval: 10s
      start_period: 1m
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    depends_on:
      # The worker's container makes the folder on which the volume is mounted.
      worker: { condition: service_started }

volumes:
  database:
  worker-state:
