test(
  'math-tests',
  executable(
    'math-tests',
    'accuracy_test.cpp',
    'conversion_test.cpp',
    'functions.cpp',
    'number_format.cpp',
    dependencies: test_support,
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
