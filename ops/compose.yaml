# export REDIS_PASSWORD=$(openssl rand -hex 16) FLOWER_PASSWORD=$(openssl rand -hex 16)
# docker compose -f ops/compose.yaml up --build
name: corpusmill

x-corpusmill: &corpusmill
  # No `image`: builds that run side by side can fail on a shared tag.
  build: { context: .., dockerfile: ops/Dockerfile }
  restart: unless-stopped
  depends_on: [redis]
  environment: &environment
    CORPUSMILL_BROKER: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD}@redis:6379/0
  volumes: [store:/store, cache:/home/corpusmill/.cache]

services:
  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf]
    configs: [{ source: redis, target: /etc/redis.conf }]
    volumes: [redis:/data]

  aggregator:
    <<: *corpusmill
    command: [worker, --queue, aggregate, --metrics-port, "9464", --metrics-address, 0.0.0.0]
    ports: ["127.0.0.1:9464:9464"]

  flower:
    <<: *corpusmill
    command: [flower, --address, 0.0.0.0]
    environment:
      <<: *environment
      CORPUSMILL_FLOWER_PASSWORD: ${FLOWER_PASSWORD:?set FLOWER_PASSWORD}
    ports: ["127.0.0.1:5555:5555"]

  # One elastic worker for each GPU.
  workers:
    <<: *corpusmill
    command: [up, --join]
    stop_grace_period: 30s
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

configs:
  redis:
    content: |
      requirepass ${REDIS_PASSWORD:?set REDIS_PASSWORD}
      appendonly yes
      maxmemory-policy noeviction

volumes:
  redis:
  store:
  cache:
