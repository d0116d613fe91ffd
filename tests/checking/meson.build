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
    override_options: test_options,
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
