# The slim base image: ansible-operator's paths and entry point, with no Ansible. From the root of the repository:
#
#   docker build -f image/Dockerfile -t runbook-operator:slim .
#
# Add `--build-arg PYTHON=true` for roles with Python filters.

ARG NODE_IMAGE=docker.io/library/node:22-bookworm-slim
# Of the same family as ansible-operator's base, because projects run `dnf` in their own Dockerfiles.
ARG BASE_IMAGE=docker.io/library/almalinux:9

FROM ${NODE_IMAGE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends tini
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build -- /build/dist && image/layout.sh /layout /usr/bin/tini-static /build/dist

FROM ${BASE_IMAGE}
ARG PYTHON=false
RUN if [ "$PYTHON" = true ]; then dnf install -y python3-pip python3-jinja2 python3-pyyaml && dnf clean all; fi
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /layout/ /
RUN echo 'ansible:x:1001:0:ansible user:/opt/ansible:/sbin/nologin' >>/etc/passwd && chown -R 1001:0 /opt/ansible

ENV HOME=/opt/ansible USER_NAME=ansible USER_UID=1001
WORKDIR /opt/ansible
USER 1001
# A base that cannot run this Node fails here, and not in the cluster.
RUN ansible-operator version
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]
