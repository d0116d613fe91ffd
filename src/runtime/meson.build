# A driver implements the deprecated calls too.
deprecated_api = []
foreach version : ['1_0', '1_1', '1_2', '2_0', '2_1', '2_2']
  deprecated_api += '-DCL_USE_DEPRECATED_OPENCL_@0@_APIS'.format(version)
endforeach
# Newer headers hide the names of command buffers without this.
beta_api = ['-DCL_ENABLE_BETA_EXTENSIONS']

opencl_include = opencl_headers.get_variable('includedir') / 'CL'
generate_table = [python, files('objects/generate_table.py'), '@INPUT@']
error_names = custom_target(
  input: ['objects/error_names.cpp.mako', opencl_include / 'cl.h'],
  output: 'error_names.cpp',
  command: generate_table,
  capture: true,
)

command_names = custom_target(
  input: ['schedule/command_names.cpp.mako', opencl_include / 'cl.h'],
  output: 'command_names.cpp',
  command: generate_table,
  capture: true,
)

subdir('check')
runtime_sources = check_sources + files(
  'enqueue/child_launch.cpp',
  'enqueue/device_queue.cpp',
  'enqueue/enqueue_setup.cpp',
  'enqueue/family.cpp',
  'enqueue/shared_tables.cpp',
  'launch/kernel_launch.cpp',
  'launch/printf_output.cpp',
  'launch/range.cpp',
  'launch/repeated_launch.cpp',
  'memory/buffer.cpp',
  'memory/device_addresses.cpp',
  'memory/image.cpp',
  'memory/image_format.cpp',
  'memory/memory.cpp',
  'memory/mirrored_bytes.cpp',
  'memory/pipe.cpp',
  'memory/residency.cpp',
  'memory/storage.cpp',
  'memory/svm.cpp',
  'memory/window.cpp',
  'objects/device.cpp',
  'objects/error.cpp',
  'objects/features.cpp',
  'objects/handles.cpp',
  'objects/object.cpp',
  'objects/platform.cpp',
  'program/device_code.cpp',
  'program/inspect.cpp',
  'program/kernel.cpp',
  'program/program.cpp',
  'replay/command_buffer.cpp',
  'replay/replay.cpp',
  'schedule/callbacks.cpp',
  'schedule/command.cpp',
  'schedule/command_trace.cpp',
  'schedule/cpu_engine.cpp',
  'schedule/engine.cpp',
  'schedule/event.cpp',
  'schedule/gpu_engine.cpp',
  'schedule/semaphore.cpp',
  'schedule/threads.cpp',
)

runtime_dependencies = [util, device, compiler, lower, mesa_gallium, opencl_headers, threads]
runtime = declare_dependency(
  link_with: static_library(
    'trefoil-runtime-library',
    runtime_sources,
    command_names,
    error_names,
    cpp_args: deprecated_api + beta_api,
    implicit_include_directories: false,
    dependencies: runtime_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: unity,
  ),
  compile_args: deprecated_api + beta_api,
  dependencies: runtime_dependencies,
)
