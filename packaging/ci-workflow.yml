# A GitHub Actions workflow. Copy it to .github/workflows/.
name: Test and bundle
on: [push, pull_request]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: bash .ci/run
      - run: pip install ".[test]" pyinstaller
      - if: runner.os != 'Linux'
        run: pytest
      - run: pyinstaller packaging/workbench.spec
      - run: dist/workbench/workbench fit tests/data/survey.csv "trust ~ age * party"
      - run: tar -czf workbench.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: workbench-${{ matrix.os }}
          path: workbench.tar.gz
