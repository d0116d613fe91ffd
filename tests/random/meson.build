random_library = declare_dependency(
  link_with: static_library(
    'random',
    files(
      'accesses.cpp',
      'aggregates.cpp',
      'bytes.cpp',
      'checker.cpp',
      'code.cpp',
      'device.cpp',
      'expressions.cpp',
      'floats.cpp',
      'functions.cpp',
      'generator.cpp',
      'kernel.cpp',
      'labels.cpp',
      'layout.cpp',
      'location.cpp',
      'machine.cpp',
      'objects.cpp',
      'operations.cpp',
      'paths.cpp',
      'pointers.cpp',
      'recipe.cpp',
      'sharing.cpp',
      'statements.cpp',
      'type.cpp',
      'types.cpp',
      'vectors.cpp',
      'waits.cpp',
      'worker.cpp',
    ),
    include_directories: [source_includes, support_includes],
    dependencies: opencl_loader,
    override_options: {'optimization': '0'},
  ),
  include_directories: [source_includes, support_includes],
  dependencies: opencl_loader,
)

random_kernels = executable(
  'random-kernels',
  'main.cpp',
  dependencies: random_library,
  override_options: {'optimization': '0'},
)

test(
  'random',
  executable(
    'random-tests',
    files('random_test.cpp', 'worker_test.cpp'),
    dependencies: [random_library, support_dependencies],
    override_options: {'optimization': '0'},
  ),
  env: driver_environment,
  depends: [driver, random_kernels],
  timeout: 600,
)
