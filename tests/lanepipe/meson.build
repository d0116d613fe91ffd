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

foreach name, sources : {
  'guesses': ['guesses_test.cpp'],
  'waits': ['waits_test.cpp'],
  'report': ['report_test.cpp'],
}
  set_variable(
    'lanepipe_@0@_tests'.format(name),
    executable(
      'lanepipe-@0@-tests'.format(name),
      sources,
      dependencies: test_support,
      override_options: {'optimization': '0'},
    ),
  )
endforeach

foreach name, run : {
  'guesses': [lanepipe_guesses_tests, {}],
  'waits-one-thread': [lanepipe_waits_tests, {'TREFOIL_THREADS': '1'}],
  'waits-many-threads': [lanepipe_waits_tests, {'TREFOIL_THREADS': '5'}],
  'report': [lanepipe_report_tests, {'TREFOIL_DEBUG': 'perf'}],
}
  test(
    'lanepipe-@0@-tests'.format(name),
    run[0],
    env: driver_environment + run[1],
    depends: [driver, trefoil_compiler],
    timeout: 300,
  )
endforeach
