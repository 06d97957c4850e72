# From the repository's root: docker build -f deploy/Dockerfile -t belay .
FROM golang:1.26-trixie AS build
COPY --from=node:22-trixie-slim /usr/local/bin /usr/local/bin
COPY --from=node:22-trixie-slim /usr/local/lib/node_modules /usr/local/lib/node_modules
# The image's Go may be older than go.mod asks for.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM ubuntu:24.04
# Installing sshd makes host keys, which every container would then share.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    ca-certificates curl git iproute2 jq less openssh-client openssh-server procps python3 ripgrep sudo tini unzip \
 && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*
COPY --from=build /src/belay /usr/local/bin/belay
COPY --chmod=755 deploy/entrypoint /usr/local/bin/entrypoint
ENV LANG=C.UTF-8 SHELL=/bin/bash BELAY_NO_KEYRING=1
VOLUME /root
EXPOSE 22 443
# The second try is for --no-tls.
HEALTHCHECK CMD ["sh", "-c", "curl -fsk https://127.0.0.1:${PORT:-443}/healthz || curl -fs http://127.0.0.1:${PORT:-443}/healthz"]
ENTRYPOINT ["tini", "--", "entrypoint"]
