# A performance gate for pull requests. Copy it to .github/workflows/, and change the
# build and the command in the last line of its `run`.
#
# The variable PERFPIPE_IMAGE names a Debian image with your compilers, git, valgrind and
# the package that perfpipe's `make deb` gives. Hosted runners are noisy and their
# containers forbid perf events, so the job counts instructions under Valgrind. On a
# machine of your own, leave out `-c --simulate -t 0.5` to measure time.
name: performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    container: ${{ vars.PERFPIPE_IMAGE }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge base must be there
      - name: Compare with the merge base
        run: |
          git config --global --add safe.directory "$PWD"
          git config --global --add safe.directory "$PWD/.git"
          /usr/share/perfpipe/ci-gate -b "origin/$GITHUB_BASE_REF" -c --simulate -t 0.5 -m make -- ./app
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perf-gate
          path: perf-gate/
