name: Test and bundle

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs on the C library that it was built with, or any later one.
          - { os: ubuntu-22.04, program: dist/leafwise/leafwise }
          - { os: windows-latest, program: dist/leafwise/leafwise-cli.exe }
          - { os: macos-latest, program: dist/Leafwise.app/Contents/MacOS/leafwise }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install OpenMP, which LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python scripts/dev.py bundle
      - name: Self-test
        run: '"$PROGRAM" selftest'
        env:
          PROGRAM: ${{ matrix.program }}
      - name: Self-test in a clean Debian root
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y debootstrap debian-archive-keyring
          sudo scripts/selftest_in_clean_root.sh
      - run: python scripts/dev.py archive
      - uses: actions/upload-artifact@v4
        with:
          name: leafwise-${{ runner.os }}
          path: dist/leafwise-*
          compression-level: 0
          if-no-files-found: error
