device_sources = files(
  'gallium/allocation.cpp',
  'gallium/bindless.cpp',
  'gallium/caps.cpp',
  'gallium/compute_state.cpp',
  'gallium/discovery.cpp',
  'gallium/driver.cpp',
  'gallium/drivers/copy_kernel.cpp',
  'gallium/drivers/iris.cpp',
  'gallium/drivers/lanepipe.cpp',
  'gallium/drivers/llvmpipe.cpp',
  'gallium/drivers/radeonsi.cpp',
  'gallium/fence.cpp',
  'gallium/hazards.cpp',
  'gallium/launch.cpp',
  'gallium/mapped_buffer.cpp',
  'gallium/mirrored_buffer.cpp',
  'gallium/passes/lower_for_iris.cpp',
  'gallium/passes/lower_for_radeonsi.cpp',
  'gallium/passes/mark_coherent_accesses.cpp',
  'gallium/passes/provide_private_memory.cpp',
  'gallium/passes/round_longs_once.cpp',
  'gallium/passes/widen_global_accesses.cpp',
  'gallium/pipe.cpp',
  'gallium/resource.cpp',
  'gallium/screen.cpp',
  'gallium/side_transfers.cpp',
  'gallium/staging.cpp',
  'gallium/stream.cpp',
  'gallium/transfer.cpp',
  'host_transfer.cpp',
)

subdir('vulkan')

mesa_loader = []
if drivers == []
  libdrm = []
  device_sources += files('gallium/drivers/mesa_absent.cpp')
  glue_sources = []
else
  libdrm = dependency('libdrm', include_type: 'system')
  device_sources += files('gallium/render_nodes.cpp')
  glue_sources = files('gallium/drivers/mesa_drivers.c')
  foreach name : ['pipe_loader_static', 'galliumvl_stub', 'swdri', 'swkmsdri', 'wsw', 'ws_null']
    mesa_loader += mesa.get_variable('lib' + name)
  endforeach
endif

mesa_drivers = [libdrm, llvm]
foreach name : drivers
  mesa_drivers += mesa.get_variable('driver_' + name).as_system()
endforeach

if drivers.contains('radeonsi')
  glue_sources += files('gallium/drivers/radeonsi_internals.c')
  mesa_drivers += declare_dependency(
    include_directories: mesa.get_variable('radeonsi_include_dirs'),
    dependencies: mesa.get_variable('idep_amdgfxregs_h'),
  ).as_system()
else
  glue_sources += files('gallium/drivers/radeonsi_absent.c')
endif

if drivers.contains('iris')
  glue_sources += files('gallium/drivers/iris_internals.c')
  iris_headers = declare_dependency(
    include_directories: mesa.get_variable('inc_intel'),
    dependencies: [
      mesa.get_variable('idep_intel_dev').partial_dependency(includes: true, sources: true),
      mesa.get_variable('idep_intel_driver_ds_headers'),
    ],
  ).as_system()
  mesa_drivers += iris_headers
else
  glue_sources += files('gallium/drivers/iris_absent.c')
endif

if drivers.contains('zink')
  device_sources += files(
    'gallium/drivers/zink.cpp',
    'gallium/drivers/zink_copy_queue.cpp',
    'gallium/drivers/zink_kernels.cpp',
  )
  device_sources += vulkan_sources
  glue_sources += files('gallium/drivers/zink_internals.c')
  mesa_drivers += [
    mesa.get_variable('idep_vulkan_util_headers').as_system(),
    mesa.get_variable('idep_vulkan_wsi_defines').as_system(),
    declare_dependency(
      sources: [mesa.get_variable('zink_device_info')[0], mesa.get_variable('zink_instance')[0]],
    ),
  ]
else
  device_sources += files('gallium/drivers/zink_absent.cpp')
endif

# Apart from the rest, since the drivers bring their own compiler flags.
glue = static_library(
  'trefoil-gallium-glue',
  glue_sources,
  dependencies: [util, mesa_gallium, mesa_drivers],
  link_with: mesa_loader,
  gnu_symbol_visibility: 'hidden',
)

device = declare_dependency(
  link_with: static_library(
    'trefoil-device',
    device_sources,
    dependencies: [util, nir, lanepipe, mesa_gallium, libdrm, threads],
    link_with: glue,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: unity,
  ),
  dependencies: [util, lanepipe, mesa_gallium],
)
