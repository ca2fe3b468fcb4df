# The demo and the tests on real Windows and macOS. This workflow has never been run.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[dev]"
      - run: study-note demo "${{ runner.temp }}/demo"
      - run: python -m pytest -n auto
        env:
          # The tests' own files are UTF-8. Each command that they start runs without this.
          PYTHONUTF8: "1"
