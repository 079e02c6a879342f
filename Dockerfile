FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY docs docs
COPY guest guest
COPY src src
# This Node loads better-sqlite3-napi, which brings its binary with it.
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r node_modules/better-sqlite3

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY migrations migrations
RUN ln -s /app/dist/cli/main.js /usr/local/bin/waitcond && install -d -m 700 -o node -g node /data

ENV NODE_ENV=production WAITCOND_LISTEN=0.0.0.0:8040 WAITCOND_DATA_DIR=/data
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 8040
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.WAITCOND_LISTEN.split(':').pop()}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["waitcond"]
CMD ["serve"]
