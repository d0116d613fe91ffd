test(
  'compiler-tests',
  executable(
    'compiler-tests',
    'binary_test.cpp',
    'driver_test.cpp',
    'il_test.cpp',
    'log_test.cpp',
    'made_once_test.cpp',
    'offline_test.cpp',
    'process_test.cpp',
    'source_test.cpp',
    'support.cpp',
    cpp_args: [
      '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
      '-DTREFOIL_CC="@0@"'.format(trefoil_cc.full_path()),
    ],
    dependencies: [compiler, spirv_tools, test_support],
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: [driver, trefoil_cc, trefoil_compiler],
  timeout: 600,
)
