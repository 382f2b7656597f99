# docs/deploying.md says what to put in .env.

x-pennylab: &pennylab
  build: {context: ., target: pennylab}
  init: true
  restart: unless-stopped
  environment:
    PENNYLAB_DATABASE: postgresql://pennylab@db:5432/pennylab
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
  volumes:
    - ./study:/study
    - backups:/study/data
    - secrets:/home/pennylab  # the Prolific token, shared by the replicas and the worker
  depends_on:
    db: {condition: service_healthy}

x-web: &web
  <<: *pennylab
  command: [serve, /study, --no-fitting, --host, 0.0.0.0, --port, "8000"]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/')"]
    interval: 15s
    start_period: 60s

services:
  db:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    # A replica that vanishes gives up its locks within a minute.
    command: [postgres, -c, tcp_keepalives_idle=20, -c, tcp_keepalives_interval=10, -c, tcp_keepalives_count=3]
    environment:
      POSTGRES_USER: pennylab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pennylab]
      interval: 5s
      retries: 20

  # For another replica, add it here and to REPLICAS.
  web1: *web
  web2: *web

  worker:
    <<: *pennylab
    command: [worker, /study]
    healthcheck:
      test: [CMD-SHELL, "pennylab password /study >/dev/null"]
      interval: 120s
      start_period: 60s

  proxy:
    build: {context: ., target: proxy}
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"]  # UDP is for HTTP/3, which Caddy advertises
    environment:
      DOMAIN: ${DOMAIN:?Put the DOMAIN of this server in .env}
      PREFIX: ${PREFIX:-}
      REPLICAS: web1:8000 web2:8000
    volumes:
      - certificates:/data
    depends_on: [web1, web2]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 15s

volumes:
  database:
  backups:
  secrets:
  certificates:
