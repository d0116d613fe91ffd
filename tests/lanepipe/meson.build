test(
  'lanepipe-compiler-tests',
  executable(
    'lanepipe-compiler-tests',
    'analysis_test.cpp',
    'passes_test.cpp',
    'shader_test.cpp',
    dependencies: [lanepipe, mesa_gallium, gtest, dependency('gtest_main')],
    override_options: {'optimization': '0'},
  ),
)

foreach name, debug : {'guesses': '', 'report': 'perf'}
  test(
    'lanepipe-@0@-tests'.format(name),
    executable(
      'lanepipe-@0@-tests'.format(name),
      name + '_test.cpp',
      dependencies: test_support,
      override_options: {'optimization': '0'},
    ),
    env: driver_environment + {'TREFOIL_DEBUG': debug},
    depends: [driver, trefoil_compiler],
  )
endforeach
