gallium_sources = files(
  'allocation.cpp',
  'caps.cpp',
  'compute_state.cpp',
  'context.cpp',
  'copy_kernel.cpp',
  'discovery.cpp',
  'fence.cpp',
  'hazards.cpp',
  'host_transfer.cpp',
  'launch.cpp',
  'mapped_buffer.cpp',
  'passes/lower_for_radeonsi.cpp',
  'passes/lower_for_zink.cpp',
  'passes/share_addresses.cpp',
  'passes/unroll_counted_loops.cpp',
  'passes/lower_narrow_integers.cpp',
  'pipe.cpp',
  'private_memory.cpp',
  'pushed_arguments.cpp',
  'resource.cpp',
  'screen.cpp',
  'staging.cpp',
  'transfer.cpp',
)

libdrm = dependency('libdrm', include_type: 'system')
glue_sources = files('mesa_drivers.c')
mesa_drivers = [libdrm, llvm]
foreach name : drivers
  mesa_drivers += mesa.get_variable('driver_' + name).as_system()
endforeach

if drivers.contains('radeonsi')
  glue_sources += files('radeonsi.c')
  mesa_drivers += declare_dependency(
    include_directories: mesa.get_variable('radeonsi_include_dirs'),
    dependencies: mesa.get_variable('idep_amdgfxregs_h'),
  ).as_system()
endif

if drivers.contains('iris')
  glue_sources += files('iris.c')
  mesa_drivers += declare_dependency(
    include_directories: mesa.get_variable('inc_intel'),
    dependencies: [
      mesa.get_variable('idep_intel_dev').partial_dependency(includes: true, sources: true),
      mesa.get_variable('idep_intel_driver_ds_headers'),
    ],
  ).as_system()
endif

if drivers.contains('zink')
  glue_sources += files('zink.c')
  mesa_drivers += [
    mesa.get_variable('idep_vulkan_util_headers').as_system(),
    mesa.get_variable('idep_vulkan_wsi_defines').as_system(),
    declare_dependency(
      sources: [mesa.get_variable('zink_device_info')[0], mesa.get_variable('zink_instance')[0]],
    ),
  ]
else
  glue_sources += files('zink_absent.c')
endif

mesa_loader = []
foreach name : ['pipe_loader_static', 'galliumvl_stub', 'swdri', 'swkmsdri', 'wsw', 'ws_null']
  mesa_loader += mesa.get_variable('lib' + name)
endforeach

# Apart from the rest, since the drivers bring their own compiler flags.
glue = static_library(
  'trefoil-gallium-glue',
  glue_sources,
  dependencies: [util, mesa_gallium, mesa_drivers],
  link_with: mesa_loader,
  gnu_symbol_visibility: 'hidden',
)

gallium = declare_dependency(
  link_with: static_library(
    'trefoil-gallium',
    gallium_sources,
    dependencies: [util, nir, lanepipe, mesa_gallium, libdrm, threads],
    link_with: glue,
    gnu_symbol_visibility: 'inlineshidden',
  ),
  dependencies: [util, lanepipe, mesa_gallium],
)
