test(
  'random',
  executable(
    'random-tests',
    files(
      'accesses.cpp',
      'expressions.cpp',
      'generator.cpp',
      'machine.cpp',
      'random_test.cpp',
      'statements.cpp',
    ),
    include_directories: source_includes,
    dependencies: test_support,
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: driver,
  timeout: 600,
)
