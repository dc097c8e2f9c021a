# A performance gate for merge requests. Copy it into .gitlab-ci.yml, and change the
# build and the command in its `script`.
#
# The variable PERFPIPE_IMAGE names a Debian image with your compilers, git, valgrind and
# the package that perfpipe's `make deb` gives. Shared runners are noisy and their
# containers forbid perf events, so the job counts instructions under Valgrind. On a
# machine of your own, leave out `-c --simulate -t 0.5` to measure time.
performance:
  image: $PERFPIPE_IMAGE
  timeout: 30m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the merge base must be there
  script:
    - /usr/share/perfpipe/ci-gate -B "$CI_MERGE_REQUEST_DIFF_BASE_SHA" -c --simulate -t 0.5 -m make -- ./app
  artifacts:
    when: always
    expose_as: performance
    paths:
      - perf-gate/report.html
