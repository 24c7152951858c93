# The service, behind a proxy that gets a certificate for DOMAIN. See docs/guides/install.md.
name: ranproof

x-ranproof: &ranproof
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
    args:
      TOOLCHAINS: ${TOOLCHAINS:-}
  cap_drop: [ALL]
  init: true
  read_only: true
  restart: unless-stopped
  tmpfs: [/tmp]

services:
  service:
    <<: *ranproof
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s # more than shutdown_timeout
    environment:
      RANPROOF_PUBLIC_URL: &url https://${DOMAIN:?set DOMAIN to the name that reaches this machine}
      RANPROOF_SANDBOX_RUNNER_SOCKET: /run/ranproof/runner.sock
    volumes:
      - config:/etc/ranproof
      - data:/var/lib/ranproof
      - socket:/run/ranproof:ro

  # For `docker compose run`. Its page is on the machine's own loopback, where a browser can reach it.
  setup:
    <<: *ranproof
    profiles: [setup]
    restart: "no"
    network_mode: host
    security_opt: ["no-new-privileges:true"]
    entrypoint: [ranproof, setup, --no-browser]
    command: []
    environment:
      RANPROOF_PUBLIC_URL: *url
    volumes:
      - config:/etc/ranproof

  # Local sandboxes; Actions needs none. Docker's own filters forbid the namespaces that they are
  # made of, so this does without those filters, and starts only with --profile runner.
  runner:
    <<: *ranproof
    profiles: [runner]
    user: ranproof-runner
    security_opt:
      - no-new-privileges:true
      - apparmor=unconfined
      - seccomp=unconfined
      - systempaths=unconfined
    # Only a privileged container may make cgroups, so steps get rlimits, and share these.
    mem_limit: ${RUNNER_MEMORY:-4g}
    pids_limit: 8192
    command: >-
      runner --socket /run/ranproof/runner.sock --client-uid 10001
      --state-dir /var/lib/ranproof-runner --allow-rlimits
    healthcheck: {disable: true}
    networks: [jobs]
    volumes:
      - jobs:/var/lib/ranproof-runner
      - socket:/run/ranproof

  proxy:
    image: caddy:2
    command: caddy reverse-proxy --from ${DOMAIN} --to service:8080
    read_only: true
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    ports: ["80:80", "443:443"]
    tmpfs: [/config]
    volumes:
      - certificates:/data

networks:
  jobs:

volumes:
  certificates:
  config:
  data:
  jobs:
  socket:
