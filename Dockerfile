# A wavelock worker, or with another command its console. Temporal's worker needs glibc, so Alpine will not do.
ARG NODE_IMAGE=node:22.22.0-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/wavelock
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
# git and curl are for hooks and deploys. tini reaps detached jobs and shared SSH connections.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client tini xz-utils \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/wavelock/node_modules /opt/wavelock/node_modules
COPY --from=build /opt/wavelock/dist /opt/wavelock/dist
COPY package.json /opt/wavelock/
COPY production/healthcheck.mjs /opt/wavelock/production/
RUN ln -s /opt/wavelock/dist/cli/main.js /usr/local/bin/wavelock \
  && install -d -o node -g node -m 700 /srv/wavelock /srv/wavelock/.wavelock
USER node
WORKDIR /srv/wavelock
HEALTHCHECK --interval=30s --timeout=15s --start-period=60s CMD ["node", "/opt/wavelock/production/healthcheck.mjs"]
ENTRYPOINT ["tini", "--", "wavelock"]
CMD ["worker"]
