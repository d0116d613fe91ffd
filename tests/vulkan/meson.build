test(
  'vulkan-tests',
  executable(
    'vulkan-tests',
    'spirv_test.cpp',
    cpp_args: '-DKERNELS="@0@"'.format(meson.project_source_root() / 'bench/kernels'),
    dependencies: [runtime, random_library, spirv_tools, gtest, dependency('gtest_main')],
    link_args: '-Wl,--gc-sections',
    override_options: test_options,
  ),
  depends: trefoil_compiler,
  timeout: 600,
)
