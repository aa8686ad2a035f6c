name: Test, bundle and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    # A Linux bundle runs on the C library that it was built with, or any later one.
    container:
      image: python:3.11-bookworm
      options: --privileged # for the clean root, and its network namespace
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - name: Lint, test, bundle and self-test
        run: .ci/run
      - name: Self-test in a clean Debian root
        run: |
          apt-get install -y debootstrap
          scripts/selftest_in_clean_root.sh
      - uses: actions/upload-artifact@v7
        with:
          name: download-linux
          path: dist/leafwise-*.tar.gz
          compression-level: 0
          if-no-files-found: error

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-latest
            program: dist/leafwise/leafwise-cli.exe
            artifact: windows-folder
          # The oldest on offer, since the app needs the version of macOS that built it.
          - os: macos-15
            program: dist/Leafwise.app/Contents/MacOS/leafwise
            artifact: download-macos
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install OpenMP, which LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python scripts/dev.py test
      - run: python scripts/dev.py bundle
      - name: Remove OpenMP, which the app must carry
        if: runner.os == 'macOS'
        run: brew uninstall --ignore-dependencies libomp
      - name: Self-test
        run: '"$PROGRAM" selftest'
        env:
          PROGRAM: ${{ matrix.program }}
      - run: python scripts/dev.py archive
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.artifact }}
          path: dist/leafwise-*
          compression-level: 0
          if-no-files-found: error

  installer:
    needs: windows-and-macos
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: windows-folder
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends nsis
          python3 -m zipfile --extract leafwise-*.zip build
          python3 -m scripts.bundling.installer build/leafwise
      - uses: actions/upload-artifact@v7
        with:
          name: download-windows
          path: dist/leafwise-*-setup.exe
          compression-level: 0
          if-no-files-found: error

  try-installer:
    needs: installer
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          name: download-windows
      - run: python scripts/try_installer.py leafwise-*-setup.exe

  release:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: [linux, windows-and-macos, try-installer]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - name: The tag must be the version
        run: test "$GITHUB_REF_NAME" = "v$(python3 -c 'import analysis; print(analysis.VERSION)')"
      - uses: actions/download-artifact@v8
        with:
          pattern: download-*
          merge-multiple: true
          path: dist
      - name: Publish
        run: |
          pages="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME"
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag \
            --title "Leafwise ${GITHUB_REF_NAME#v}" \
            --notes "[How to install]($pages/docs/installing.md), and [what has changed]($pages/CHANGELOG.md)."
        env:
          GH_TOKEN: ${{ github.token }}
