packages:
  - packages/*
  - integration
  - examples
verifyDepsBeforeRun: install
onlyBuiltDependencies:
  - better-sqlite3
  - esbuild
