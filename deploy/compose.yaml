# Put the settings in deploy/.env, then: docker compose -f deploy/compose.yaml up -d
name: belay
services:
  belay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: belay
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    environment:
      PORT: "443"
      AGENT_URL: ${AGENT_URL:-https://localhost:8443/}
    ports:
      - ${BIND:-127.0.0.1}:8443:443
      - ${BIND:-127.0.0.1}:2222:22
    volumes:
      - home:/root
    # Longer than belay's --drain.
    stop_grace_period: 35s
    security_opt:
      - no-new-privileges:true
    cpus: 2
    mem_limit: 2g
    pids_limit: 4096
volumes:
  home:
