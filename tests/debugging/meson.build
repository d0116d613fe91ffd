debugging_host = executable(
  'debugging-host',
  'host.cpp',
  dependencies: opencl_loader,
  override_options: test_options,
)

test(
  'debugging-tests',
  executable(
    'debugging-tests',
    'gdb_test.cpp',
    'offline_test.cpp',
    'perf_test.cpp',
    'remarks_test.cpp',
    'workbench.cpp',
    cpp_args: [
      '-DHOST="@0@"'.format(debugging_host.full_path()),
      '-DTREFOIL_CC="@0@"'.format(trefoil_cc.full_path()),
    ],
    dependencies: test_support,
    override_options: test_options,
  ),
  env: driver_environment,
  depends: [driver, debugging_host, trefoil_cc, trefoil_compiler],
  timeout: 600,
)
