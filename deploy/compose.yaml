# A team on one machine, for trials: docker compose -f deploy/compose.yaml up --build
# Kafka has one node and no login here, so every port is published on loopback only.
name: yesterlog

x-yesterlog: &yesterlog
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  platform: linux/amd64 # Faust has no wheel for Linux on Arm

x-worker: &worker
  <<: *yesterlog
  restart: unless-stopped # a stuck worker exits
  stop_grace_period: 15s
  depends_on:
    topic:
      condition: service_completed_successfully
  environment:
    OTEL_EXPORTER_OTLP_ENDPOINT: http://traces:4318
    OTEL_METRICS_EXPORTER: none # Jaeger takes only traces

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: WORKERS
      KAFKA_LISTENERS: MEMBERS://:9092,WORKERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: MEMBERS://127.0.0.1:9092,WORKERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: MEMBERS:PLAINTEXT,WORKERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 1m

  topic:
    <<: *yesterlog
    command: team init --brokers kafka:19092
    healthcheck:
      disable: true
    depends_on:
      kafka:
        condition: service_healthy

  worker-1:
    <<: *worker
    command: worker --brokers kafka:19092 --host 0.0.0.0 --url http://worker-1:8470
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["worker-1:/data"]

  worker-2:
    <<: *worker
    command: worker --brokers kafka:19092 --host 0.0.0.0 --url http://worker-2:8470
    ports: ["127.0.0.1:8471:8470"]
    volumes: ["worker-2:/data"]

  traces:
    image: jaegertracing/jaeger:2.19.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686", "127.0.0.1:4318:4318"]

volumes:
  kafka:
  worker-1:
  worker-2:
