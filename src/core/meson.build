# A driver implements the deprecated calls too.
deprecated_api = []
foreach version : ['1_0', '1_1', '1_2', '2_0', '2_1', '2_2']
  deprecated_api += '-DCL_USE_DEPRECATED_OPENCL_@0@_APIS'.format(version)
endforeach

opencl_include = opencl_headers.get_variable('includedir') / 'CL'
generate_table = [python, files('generate_table.py'), '@INPUT@']
error_names = custom_target(
  input: ['error_names.cpp.mako', opencl_include / 'cl.h'],
  output: 'error_names.cpp',
  command: generate_table,
  capture: true,
)

core_sources = files(
  'buffer.cpp',
  'command.cpp',
  'cpu_engine.cpp',
  'device.cpp',
  'device_code.cpp',
  'engine.cpp',
  'error.cpp',
  'event.cpp',
  'features.cpp',
  'gpu_engine.cpp',
  'handles.cpp',
  'image.cpp',
  'image_format.cpp',
  'kernel.cpp',
  'kernel_launch.cpp',
  'memory.cpp',
  'object.cpp',
  'platform.cpp',
  'printf_output.cpp',
  'program.cpp',
  'range.cpp',
  'residency.cpp',
  'storage.cpp',
  'svm.cpp',
  'threads.cpp',
  'window.cpp',
)

core_dependencies = [util, gallium, compiler, lower, mesa_gallium, opencl_headers, threads]
core = declare_dependency(
  link_with: static_library(
    'trefoil-core',
    core_sources,
    error_names,
    cpp_args: deprecated_api,
    # Some of this folder's headers have the names of the C library's.
    implicit_include_directories: false,
    dependencies: core_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
  ),
  compile_args: deprecated_api,
  dependencies: core_dependencies,
)
