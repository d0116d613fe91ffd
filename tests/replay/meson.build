# The driver reads its settings once, so tests that need other settings have their own executable.
replay_tests = {
  'replay-tests': [
    'command_buffer_test.cpp',
    'radeonsi_test.cpp',
    'semaphore_test.cpp',
    'update_test.cpp',
  ],
  'trace-tests': ['trace_test.cpp'],
  'replay-two-devices-tests': ['two_devices_test.cpp'],
}
foreach name, sources : replay_tests
  test(
    name,
    executable(
      name,
      sources,
      cpp_args: beta_api,
      # LLVM has a strict parser of JSON.
      dependencies: [test_support, name == 'trace-tests' ? llvm : []],
      override_options: test_options,
    ),
    env: driver_environment,
    depends: [driver, trefoil_compiler],
    timeout: 600,
  )
endforeach
