pipe_tests = executable(
  'pipe-tests',
  'calls_test.cpp',
  'enqueue_test.cpp',
  'pipes_test.cpp',
  'programs_test.cpp',
  cpp_args: '-DMODULES="@0@"'.format(meson.current_source_dir() / 'modules'),
  dependencies: [test_support, spirv_tools],
  override_options: test_options,
)

foreach name, environment : {
  'pipe-tests': {},
  'pipe-one-thread-tests': {'TREFOIL_THREADS': '1'},
}
  test(
    name,
    pipe_tests,
    env: driver_environment + environment,
    depends: [driver, trefoil_compiler],
    timeout: 300,
  )
endforeach
