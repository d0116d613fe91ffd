test(
  'math-tests',
  executable(
    'math-tests',
    'accuracy_test.cpp',
    'conversion_test.cpp',
    'denormal_test.cpp',
    'expression_test.cpp',
    'functions.cpp',
    'number_format.cpp',
    'rounding_test.cpp',
    include_directories: '../../src',
    dependencies: test_support,
    override_options: test_options,
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
