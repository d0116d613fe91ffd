test(
  'kernel-tests',
  executable(
    'kernel-tests',
    'aliasing_test.cpp',
    'arguments_test.cpp',
    'features_test.cpp',
    'folding_test.cpp',
    'language_test.cpp',
    'launch_test.cpp',
    'printf_test.cpp',
    dependencies: test_support,
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
