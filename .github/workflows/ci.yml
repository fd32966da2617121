name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests install Debian's servers, and .ci/docker starts an engine of its own, so they need root and privileges.
    container:
      image: node:20-bookworm
      options: --privileged --init --volume /tmp
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the last release from history.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
        if: github.event_name == 'pull_request'
      - run: .ci/full
        if: github.event_name == 'push'
