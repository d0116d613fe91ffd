# bin/fuzz compiles these sources again for libFuzzer, whose main() then replaces GoogleTest's.
test(
  'fuzz-tests',
  executable(
    'fuzz-tests',
    'entry.cpp',
    'parsers.cpp',
    'seeded_test.cpp',
    dependencies: [frontend, gtest, dependency('gtest_main')],
    link_args: '-Wl,--gc-sections',
    override_options: test_options,
  ),
  timeout: 600,
)
