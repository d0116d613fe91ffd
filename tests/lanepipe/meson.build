test(
  'lanepipe-compiler-tests',
  executable(
    'lanepipe-compiler-tests',
    'analysis_test.cpp',
    'emit_test.cpp',
    'failure_test.cpp',
    'passes_test.cpp',
    'planning_test.cpp',
    'shader_test.cpp',
    'stack_test.cpp',
    'waiting_loops_test.cpp',
    dependencies: [lanepipe, mesa_gallium, gtest, dependency('gtest_main')],
    override_options: test_options,
  ),
)

foreach name, sources : {
  'guesses': ['barriers_test.cpp', 'guesses_test.cpp', 'large_objects_test.cpp'],
  'waits': ['waits_test.cpp'],
  'audit': ['audit_test.cpp'],
  'report': ['report_test.cpp'],
  'plans': ['plan_kernels.cpp', 'plans_test.cpp'],
}
  set_variable(
    'lanepipe_@0@_tests'.format(name),
    executable(
      'lanepipe-@0@-tests'.format(name),
      sources,
      dependencies: test_support,
      override_options: test_options,
    ),
  )
endforeach

foreach name, run : {
  'guesses': [lanepipe_guesses_tests, {}],
  'audited-guesses': [lanepipe_guesses_tests, {'TREFOIL_DEBUG': 'shapes'}],
  'waits-one-thread': [lanepipe_waits_tests, {'TREFOIL_THREADS': '1'}],
  'waits-many-threads': [lanepipe_waits_tests, {'TREFOIL_THREADS': '5'}],
  'audit': [lanepipe_audit_tests, {'TREFOIL_DEBUG': 'shapes'}],
  'report': [lanepipe_report_tests, {'TREFOIL_DEBUG': 'perf'}],
  'plans': [lanepipe_plans_tests, {}],
}
  test(
    'lanepipe-@0@-tests'.format(name),
    run[0],
    env: driver_environment + run[1],
    depends: [driver, trefoil_compiler],
    timeout: 300,
  )
endforeach
