# Build it from the top of the repository: docker build -f deploy/docker/Dockerfile -t ranproof .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
# Apart from the source, so that a change to it does not install the tools again.
COPY scripts/common.sh scripts/
RUN bash -ec '. scripts/common.sh; install_build_tools; install_package_tools; test -f "$quickjs"'
COPY . .
RUN scripts/package

FROM $BASE
# Debian packages for local sandboxes to use, such as "gcc make nodejs".
ARG TOOLCHAINS=
COPY --from=build /src/build/ranproof_*.deb /tmp/
# The uid is fixed, so that files can be given to it from outside.
RUN groupadd --gid 10001 ranproof && \
    useradd --uid 10001 --gid ranproof --home-dir /var/lib/ranproof --shell /usr/sbin/nologin ranproof && \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      systemd-standalone-sysusers systemd-standalone-tmpfiles curl /tmp/ranproof_*.deb $TOOLCHAINS && \
    chown -R ranproof /etc/ranproof && \
    install -d -o ranproof-runner /run/ranproof /var/lib/ranproof-runner && \
    rm -rf /tmp/*.deb /var/lib/apt/lists/*

USER 10001:10001
ENV RANPROOF_LISTEN=0.0.0.0:8080 RANPROOF_DATA_DIR=/var/lib/ranproof
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["ranproof"]
CMD ["serve"]
