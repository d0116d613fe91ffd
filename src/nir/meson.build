nir_dependencies = [util, mesa_nir]
nir = declare_dependency(
  link_with: static_library(
    'trefoil-nir',
    files(
      'access.cpp',
      'place_objects.cpp',
      'positions.cpp',
      'probe.cpp',
      'run_pass.cpp',
      'validate.c',
      'waiting_loops.cpp',
    ),
    dependencies: nir_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: unity,
  ),
  dependencies: nir_dependencies,
)
