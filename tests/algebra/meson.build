test(
  'algebra-tests',
  executable(
    'algebra-tests',
    'exemptions.cpp',
    'folding_test.cpp',
    'formula.cpp',
    'instance.cpp',
    'ranges_test.cpp',
    'rules.cpp',
    'rules_test.cpp',
    'simplification_test.cpp',
    'sketch.cpp',
    'values.cpp',
    include_directories: '..',
    # The tables of rules are private to their passes, which hand them to this function.
    link_args: '-Wl,--wrap=nir_algebraic_impl',
    dependencies: [lower, device, gtest, dependency('gtest_main')],
    override_options: unity + {'optimization': '1'},
  ),
  timeout: 600,
)
