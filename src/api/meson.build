api_sources = files(
  'absent.cpp',
  'buffer_commands.cpp',
  'command_buffer.cpp',
  'command_recording.cpp',
  'context.cpp',
  'device.cpp',
  'device_info.cpp',
  'enqueue.cpp',
  'event.cpp',
  'global_variables.cpp',
  'guard.cpp',
  'image.cpp',
  'image_commands.cpp',
  'info.cpp',
  'kernel.cpp',
  'kernel_info.cpp',
  'launch.cpp',
  'lookup.cpp',
  'memory.cpp',
  'memory_arguments.cpp',
  'mutable_dispatch.cpp',
  'pipe.cpp',
  'platform.cpp',
  'program.cpp',
  'program_info.cpp',
  'queue.cpp',
  'recorder.cpp',
  'sampler.cpp',
  'semaphore.cpp',
  'svm.cpp',
  'usm.cpp',
)

dispatch_table = custom_target(
  input: ['dispatch.cpp.mako', opencl_include / 'cl_icd.h'],
  output: 'dispatch.cpp',
  command: generate_table,
  capture: true,
)

driver_link_arguments = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  '-Wl,--gc-sections',
  # The loader exports the same names, and must not take the place of ours.
  '-Wl,-Bsymbolic',
  # The driver's threads outlive dlclose().
  '-Wl,-z,nodelete',
]
driver = shared_library(
  'TrefoilOpenCL',
  api_sources,
  dispatch_table,
  dependencies: runtime,
  implicit_include_directories: false,
  gnu_symbol_visibility: 'default',
  cpp_args: '-fno-semantic-interposition',
  link_args: driver_link_arguments,
  link_depends: 'exports.map',
  override_options: unity,
  soversion: 1,
  install: true,
)

# Under /usr the bare name lets one file serve every architecture. Elsewhere the dynamic linker
# may not be looking.
library_folder = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
configure_file(
  input: 'trefoil.icd.in',
  output: 'trefoil.icd',
  configuration: {'library': library_folder / 'libTrefoilOpenCL.so.1'},
  install_dir: get_option('sysconfdir') / 'OpenCL/vendors',
)

alias_target('trefoil-runtime', driver, trefoil_compiler, trefoil_cc, trefoil_wake_gpu)
