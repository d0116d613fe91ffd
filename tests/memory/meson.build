test(
  'memory',
  executable(
    'memory-tests',
    files(
      'buffers.cpp',
      'device_addresses.cpp',
      'image_types.cpp',
      'images.cpp',
      'kernel_accesses.cpp',
      'several_devices.cpp',
      'side_transfers.cpp',
      'staging.cpp',
      'svm.cpp',
      'transfers.cpp',
      'usm.cpp',
    ),
    dependencies: test_support,
    override_options: test_options,
  ),
  env: driver_environment,
  depends: [driver, trefoil_compiler],
  timeout: 600,
)
