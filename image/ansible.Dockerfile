# ansible-operator's own image, in which `ansible-operator` is runbook. From the root of the repository:
#
#   docker build -f image/ansible.Dockerfile -t runbook-operator .
#
# Add `--build-arg BASE_IMAGE=...` with the image that your Dockerfile starts from today.

ARG NODE_IMAGE=docker.io/library/node:22-bookworm-slim
ARG BASE_IMAGE=quay.io/operator-framework/ansible-operator:v1.42.3

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build -- /build/dist && image/install.sh /layout /build/dist

# The user, the settings and the ENTRYPOINT stay the base's. Projects repeat that line, so the program is replaced.
FROM ${BASE_IMAGE}
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /layout/ /
# A base that cannot run this Node fails here, and not in the cluster.
RUN ansible-operator version
