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
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: driver,
)
