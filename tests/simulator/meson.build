if drivers.contains('radeonsi')
  subdir('amd')
endif
if drivers.contains('iris') and drivers.contains('llvmpipe')
  subdir('intel')
endif

test(
  'simulator',
  executable(
    'simulator-tests',
    files('gpu_test.cpp', 'radeonsi_test.cpp'),
    dependencies: test_support,
    override_options: test_options,
  ),
  env: driver_environment,
  depends: driver,
)
