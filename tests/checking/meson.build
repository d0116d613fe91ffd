test(
  'checking-tests',
  executable(
    'checking-tests',
    'barriers_test.cpp',
    'bounds_test.cpp',
    'races_test.cpp',
    'reports_test.cpp',
    'uninitialised_test.cpp',
    dependencies: test_support,
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
