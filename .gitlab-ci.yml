# Every job is one script that also runs on a workstation. See docs/testing.md.

stages: [build, test, hardware]

variables:
  # GitLab caches only what is inside the project's folder.
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache

default:
  image: debian:12
  interruptible: true
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git
  cache:
    key: compiled
    paths: [.cache/trefoil-build]
    policy: pull

# This fills the compiler's cache, from which the other jobs build in a few minutes.
build:
  stage: build
  script: [bin/test --list]
  cache:
    key: compiled
    paths: [.cache/trefoil-build]

.tests:
  stage: test
  artifacts:
    when: always
    paths: [build/results/*/logs]
    reports:
      junit: build/results/*/junit.xml

lint:
  stage: test
  script: [bin/lint]

unit:
  extends: .tests
  script: [bin/test -x piglit -x shim -x simulated -x lavapipe]

zink-lavapipe:
  extends: .tests
  script: [bin/test lavapipe]

shims:
  extends: .tests
  script: [bin/test shim]

simulated:
  extends: .tests
  parallel:
    matrix:
      - GPU: ['radeonsi:navi21', 'radeonsi:navi31', 'iris:tgl', 'iris:dg2']
  script:
    - bin/test simulated:$GPU
    - bin/run --simulate $GPU bin/piglit
    - bin/run --simulate $GPU build/bench/trefoil-bench --check
    - bin/run --simulate $GPU build/tests/random/random-kernels -j $(nproc) 1000 500

sanitizers:
  extends: .tests
  parallel:
    matrix:
      - KIND: [address, thread]
  script: [bin/sanitize --kind $KIND]

piglit:
  extends: .tests
  parallel:
    matrix:
      - DEVICE: [lanepipe, llvmpipe]
  script: [bin/piglit -d $DEVICE]

packages:
  stage: test
  script: [bin/package]
  artifacts:
    paths: [build/packages/*.deb]

# The project holds no CTS. Set CTS_IMAGE to a Debian image that has a built one in OPENCL_CTS_DIR.
.cts:
  extends: .tests
  image: $CTS_IMAGE
  parallel:
    matrix:
      - DEVICE: [lanepipe, llvmpipe]

cts-quick:
  extends: .cts
  rules:
    - if: $CTS_IMAGE && $CI_PIPELINE_SOURCE != "schedule"
  script: [bin/cts -d $DEVICE --tier quick]

cts-full:
  extends: .cts
  timeout: 12h
  rules:
    - if: $CTS_IMAGE && $CI_PIPELINE_SOURCE == "schedule"
  script: [bin/cts -d $DEVICE]

cts-simulated:
  extends: .tests
  image: $CTS_IMAGE
  rules:
    - if: $CTS_IMAGE
  script: ['bin/run --simulate radeonsi:navi21 bin/cts --tier quick']

# For runners that have a card, and carry its driver's name as a tag.
hardware:
  extends: .tests
  stage: hardware
  when: manual
  parallel:
    matrix:
      - DEVICE: [radeonsi, iris]
  tags: [$DEVICE]
  script: [bin/piglit -d $DEVICE]
