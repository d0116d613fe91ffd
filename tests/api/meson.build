api_test_dependencies = [test_support, dependency('SPIRV-Tools')]
program_fixture = static_library(
  'program-fixture',
  'programs.cpp',
  dependencies: api_test_dependencies,
  override_options: test_options,
)

offline_executable = custom_target(
  input: 'store_seven.cl',
  output: 'store_seven.bin',
  command: [trefoil_cc, '@INPUT@', '-o', '@OUTPUT@'],
  depends: trefoil_compiler,
  env: {'TREFOIL_CACHE': 'off'},
)

# The driver reads its settings once, so tests that need other settings have their own executable.
# So do those that replace operator new.
api_tests = {
  'api-tests': [
    'build_test.cpp',
    'client_test.cpp',
    'event_test.cpp',
    'guest_test.cpp',
    'late_failure_test.cpp',
    'lifetime_test.cpp',
    'link_test.cpp',
    'platform_test.cpp',
    'query_test.cpp',
    'queue_hints_test.cpp',
    'specification_test.cpp',
    'version_test.cpp',
  ],
  'program-tests': [
    'atomic_functions_test.cpp',
    'global_variables_test.cpp',
    'import_test.cpp',
    'portability_test.cpp',
    'table_test.cpp',
  ],
  'allocation-tests': ['allocation_test.cpp'],
  'two-devices-tests': ['two_devices_test.cpp'],
  'no-compiler-tests': ['no_compiler_test.cpp', offline_executable],
}
foreach name, sources : api_tests
  test(
    name,
    executable(
      name,
      sources,
      cpp_args: '-DOFFLINE_EXECUTABLE="@0@"'.format(offline_executable.full_path()),
      link_with: program_fixture,
      dependencies: api_test_dependencies,
      override_options: test_options,
    ),
    env: driver_environment,
    depends: [driver, trefoil_compiler],
    timeout: 600,
  )
endforeach
