# The whole driver once more, with three of its calls redirected.
wrapped = []
foreach name : ['pipe_loader_create_screen', 'trefoil_iris_refusal', 'trefoil_iris_reserve_scratch']
  wrapped += '-Wl,--wrap=' + name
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
