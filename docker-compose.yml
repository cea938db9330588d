# Plainscore on PostgreSQL, behind a load balancer at http://127.0.0.1:8000. See docs/operations.md.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 24) PLAINSCORE_ADMIN_KEY=$(openssl rand -hex 24)
#   docker compose up --detach --scale plainscore=3
name: plainscore

services:
  plainscore:
    build: .
    image: plainscore
    pull_policy: build
    init: true
    restart: unless-stopped
    environment:
      PLAINSCORE_DATABASE_URL: postgresql://plainscore@database/plainscore
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own}
      PLAINSCORE_ADMIN_KEY: ${PLAINSCORE_ADMIN_KEY:?set it to a secret of your own}
      PLAINSCORE_WORKERS: ${PLAINSCORE_WORKERS:-}
      PLAINSCORE_TIME_ZONE: ${PLAINSCORE_TIME_ZONE:-}
      PLAINSCORE_CHARGEBACK_DAYS: ${PLAINSCORE_CHARGEBACK_DAYS:-}
      PLAINSCORE_RETENTION_DAYS: ${PLAINSCORE_RETENTION_DAYS:-}
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: plainscore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=plainscore]
      interval: 2s
      retries: 30

  balancer:
    image: caddy:2
    restart: unless-stopped
    ports:
      - 127.0.0.1:${PLAINSCORE_PORT:-8000}:8000
    configs:
      - source: balancer
        target: /etc/caddy/Caddyfile
    depends_on:
      plainscore:
        condition: service_healthy

configs:
  balancer:
    # The service's name resolves to every replica. One that refuses the connection is passed over.
    content: |
      {
        admin off
        # A proxy's error would log the query, which may name a customer.
        log {
          exclude http.log.error http.handlers.reverse_proxy
        }
      }
      :8000 {
        reverse_proxy {
          dynamic a plainscore 8000 {
            refresh 2s
          }
          lb_policy round_robin
          lb_try_duration 2s
          lb_try_interval 10ms
          transport http {
            dial_timeout 500ms
            # Shorter than the time after which a replica closes an idle connection.
            keepalive 60s
          }
        }
      }

volumes:
  database:
