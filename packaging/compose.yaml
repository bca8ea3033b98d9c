# Foyer and Valkey, reachable on loopback only. See docs/operations.md for production settings.
services:
  foyer:
    build: ..
    environment:
      FOYER_REDIS_URL: redis://valkey:6379
      FOYER_PUBLIC_URL: http://localhost:8080
      FOYER_ADMIN_KEY: ${FOYER_ADMIN_KEY:-}
      # JWTs, webhooks and TOTP need it. Generate it once with `openssl rand -base64 32`, and keep it.
      FOYER_SECRET_KEY: ${FOYER_SECRET_KEY:-}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["foyer:/home/nonroot"]
    depends_on:
      valkey: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 25s
  valkey:
    image: valkey/valkey:8
    command: valkey-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["valkey:/data"]
    healthcheck: { test: "valkey-cli ping | grep PONG", interval: 2s, retries: 60 }
    restart: unless-stopped
volumes:
  foyer:
  valkey:
