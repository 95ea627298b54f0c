# Copy to .github/workflows/cycles.yml, in a repository with a boardless.toml and its baseline.
name: Cycles

on:
  pull_request:
  push:
    branches: [main]

jobs:
  check:
    runs-on: ubuntu-24.04
    permissions:
      contents: write # only for the charts, which go to the gh-pages branch
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Pin the revision that recorded the baseline. Here it is a submodule; any requirement that pip takes will do.
      - run: git submodule update --init tools/boardless && pip install ./tools/boardless

      - run: >-
          boardless check --jobs 0
          --summary "$GITHUB_STEP_SUMMARY" --junit cycles.xml --benchmark-json cycles.json

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: cycles
          path: cycles.*

      - uses: benchmark-action/github-action-benchmark@v1
        if: github.event_name == 'push'
        with:
          tool: customSmallerIsBetter
          output-file-path: cycles.json
          github-token: ${{ secrets.GITHUB_TOKEN }}
          auto-push: true
