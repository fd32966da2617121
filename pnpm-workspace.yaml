packages:
  - packages/*
  - integration
  - integration/oldest
  - examples

# .npmrc turns install scripts off, for npm only.
ignoreScripts: false
onlyBuiltDependencies:
  - better-sqlite3
  - esbuild
ignoredBuiltDependencies: ["@prisma/engines", cpu-features, msgpackr-extract, prisma, protobufjs, ssh2]

# The root's "file:dist/…" dependencies are for installs from a git URL: see scripts/prepare-git-install.js.
overrides:
  txwire>@txwire/adapter-bullmq: workspace:*
  txwire>@txwire/adapter-nats: workspace:*
  txwire>@txwire/adapter-rabbitmq: workspace:*
  txwire>@txwire/adapter-redis: workspace:*
  txwire>@txwire/cli: workspace:*
  txwire>@txwire/core: workspace:*
  txwire>@txwire/http: workspace:*
  txwire>@txwire/nestjs: workspace:*
  txwire>@txwire/sagas: workspace:*
  txwire>@txwire/sql: workspace:*
  txwire>@txwire/store-mysql: workspace:*
  txwire>@txwire/store-postgres: workspace:*
  txwire>@txwire/store-sqlite: workspace:*
  txwire>@txwire/testing: workspace:*
