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

# Another GCC and LLVM, so nothing of the build job's cache would serve.
debian-13:
  extends: .tests
  image: debian:13
  needs: []
  timeout: 3h
  cache: &own-cache
    key: $CI_JOB_NAME_SLUG
    paths: [.cache/trefoil-build]
  script: [bin/test]

# Sid changes without us, so its failure does not stop a merge.
newest-llvm:
  extends: .tests
  image: debian:sid
  needs: []
  timeout: 3h
  allow_failure: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  cache: *own-cache
  script: [bin/test compiler/lanepipe kernels/lanepipe math/lanepipe]

arm64-emulated:
  stage: test
  needs: []
  timeout: 3h
  cache: *own-cache
  script: [bin/test --arch arm64]
  artifacts:
    when: always
    paths: [build/arm64/results/*/logs]
    reports:
      junit: build/arm64/results/*/junit.xml

packages:
  stage: test
  image: debian:$RELEASE
  needs: []
  timeout: 3h
  parallel:
    matrix:
      - RELEASE: ['12', '13']
  cache: *own-cache
  script:
    - bin/package
    - apt-get install -y ./build/packages/trefoil-{opencl-icd,compiler}_*.deb
    - AUTOPKGTEST_TMP=$(mktemp -d) debian/tests/run-kernel
  artifacts:
    paths: [build/packages/*.deb]

# Set ARM64_RUNNER to the tag of a runner with that processor. Only there can a test show a fault of
# memory ordering.
.on-arm64:
  tags: [$ARM64_RUNNER]
  rules:
    - if: $ARM64_RUNNER

arm64-native:
  extends: [arm64-emulated, .on-arm64]

arm64-packages:
  extends: [packages, .on-arm64]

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
