# For tests that drive the public API through the system's ICD loader.
support_dependencies = [gtest, dependency('gtest_main'), opencl_loader, threads]
support_includes = include_directories('..', '../../include')
test_support = declare_dependency(
  link_with: static_library(
    'test-support',
    'fixture.cpp',
    cpp_args: deprecated_api,
    include_directories: support_includes,
    dependencies: support_dependencies,
    override_options: test_options,
  ),
  compile_args: deprecated_api,
  include_directories: support_includes,
  dependencies: support_dependencies,
)

driver_environment = {
  'OCL_ICD_VENDORS': driver.full_path(),
  'TREFOIL_CACHE_DIR': meson.project_build_root() / 'test-cache',
}
