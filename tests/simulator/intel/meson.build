# The whole driver once more, with the calls that make iris's screen or look into it redirected.
wrapped = ['-Wl,--wrap=pipe_loader_create_screen']
foreach name : ['private_memory', 'refusal', 'reserve_scratch']
  wrapped += '-Wl,--wrap=trefoil_iris_' + name
endforeach

shared_module(
  'trefoil_intel_simulator',
  files('iris_device.c', 'translation.cpp', 'twin.cpp'),
  objects: driver.extract_all_objects(recursive: false),
  include_directories: support_includes,
  dependencies: [runtime, iris_headers],
  link_args: [driver_link_arguments, wrapped],
)

# It looks for the compiler beside itself.
custom_target(
  input: trefoil_compiler,
  output: 'trefoil-compiler',
  command: [find_program('ln'), '-sfr', '@INPUT@', '@OUTPUT@'],
)
