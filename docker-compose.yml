# See docs/deployment.md. It refuses to start until .env has the two passwords.
name: deepangel

x-site: &site
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: .env, required: false }]
  environment:
    DEEPANGEL_DATABASE_URL: postgresql://deepangel:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@postgres/deepangel
    DEEPANGEL_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, in letters and digits}@redis
    # Left to themselves, workers with and without a GPU would choose different models.
    DEEPANGEL_SEGMENTER: ${DEEPANGEL_SEGMENTER:-builtin}
    DEEPANGEL_INPAINTER: ${DEEPANGEL_INPAINTER:-builtin}
    DEEPANGEL_PUBLIC_MODELS: ${DEEPANGEL_PUBLIC_MODELS:-false}
    # A proxy on this host arrives from the network's gateway.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.28.77.1}
  volumes: ["pictures:/data"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *site
  volumes: ["pictures:/data", "models:/models"]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 512m
    environment:
      POSTGRES_USER: deepangel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, in letters and digits}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the image's temporary first server does not listen on.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, deepangel]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing: PostgreSQL has every job.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, in letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, in letters and digits}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 20

  migrate:
    <<: *site
    build: { context: ., target: web }
    command: [deepangel, migrate]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *site
    build: { context: ., target: web }
    ports: ["127.0.0.1:${WEB_PORTS:-8000}:8000"]

  worker:
    <<: *worker
    build: { context: ., target: worker }

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: { context: ., target: worker-cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

networks:
  default:
    ipam:
      config: [{ subnet: 172.28.77.0/24, gateway: 172.28.77.1 }]

volumes:
  database:
  pictures:
  models:
