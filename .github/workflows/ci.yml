name: Test and build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Every check, the build and its proofs
        if: runner.os == 'Linux'
        # As root, because Ubuntu gives other users no namespaces.
        run: sudo env "PATH=$PATH" bash .ci/run
      - name: Tests, the build and the proofs that need no Linux
        if: runner.os != 'Linux'
        shell: bash
        run: |
          python run.py test
          python packaging/build.py
          python run.py test tests/packaging/proofs.py
      - uses: actions/upload-artifact@v4
        with:
          name: hopi-coder-${{ runner.os }}
          path: |
            dist/hopi-coder-*
            dist/SHA256SUMS
          compression-level: 0
          if-no-files-found: error
