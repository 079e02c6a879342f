# docker compose up                          one node on SQLite, on port 8040
# docker compose --profile cluster up nginx  two nodes, PostgreSQL and nginx, on port 8080
#
# Settings come from .env; see docs/docker.md. No secret has a default: without one, what needs it refuses to start.
name: waitcond

x-waitcond: &waitcond
  build: .
  restart: unless-stopped
  read_only: true
  # SQLite sorts there.
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # Each waiter and each machine holds a connection.
  ulimits: &ulimits
    nofile: 65536

x-node: &node
  <<: *waitcond
  profiles: [cluster]
  environment:
    WAITCOND_DATABASE_URL: postgres://waitcond@postgres:5432/waitcond
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    WAITCOND_PUBLIC_URL: ${WAITCOND_PUBLIC_URL:-http://127.0.0.1:8080}
    WAITCOND_ADMIN_KEY: ${WAITCOND_ADMIN_KEY:-}
    WAITCOND_SECRET: ${WAITCOND_SECRET:-}
    # Wherever Docker puts nginx. The nodes publish no port, so nothing else reaches them.
    WAITCOND_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  depends_on:
    postgres: { condition: service_healthy }

services:
  waitcond:
    <<: *waitcond
    environment:
      WAITCOND_PUBLIC_URL: ${WAITCOND_PUBLIC_URL:-}
      WAITCOND_ADMIN_KEY: ${WAITCOND_ADMIN_KEY:-}
      WAITCOND_SECRET: ${WAITCOND_SECRET:-}
    ports: ["8040:8040"]
    volumes: ["data:/data"]

  node-a: *node
  node-b: *node

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: waitcond
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=waitcond]
      interval: 2s
      retries: 30

  nginx:
    image: nginx:stable
    profiles: [cluster]
    restart: unless-stopped
    ports: ["8080:8080"]
    ulimits: *ulimits
    volumes: ["./integrations/nginx/nginx.conf:/etc/nginx/nginx.conf:ro"]
    # nginx looks the nodes' addresses up once, when it starts.
    depends_on:
      node-a: { condition: service_healthy, restart: true }
      node-b: { condition: service_healthy, restart: true }

volumes:
  data:
  postgres:
