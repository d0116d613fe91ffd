test(
  'lower-tests',
  executable(
    'lower-tests',
    'flow_test.cpp',
    'passes_test.cpp',
    'translation_test.cpp',
    dependencies: [lower, gtest, dependency('gtest_main'), dependency('SPIRV-Tools')],
    override_options: test_options,
  ),
  env: {'TREFOIL_CACHE': 'off'},
)
