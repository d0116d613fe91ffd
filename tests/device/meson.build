# The driver is linked in, since the tests give it a device of their own.
test(
  'device',
  executable(
    'device-tests',
    files(
      'commands.cpp',
      'launches.cpp',
      'movement.cpp',
      'recording_gpu.cpp',
    ),
    objects: driver.extract_all_objects(recursive: false),
    dependencies: [runtime, test_support],
    link_args: '-Wl,--gc-sections',
    override_options: test_options,
  ),
  env: driver_environment,
  depends: driver,
)
