gallium_sources = files(
  'allocation.cpp',
  'caps.cpp',
  'compute_state.cpp',
  'context.cpp',
  'discovery.cpp',
  'fence.cpp',
  'hazards.cpp',
  'host_transfer.cpp',
  'launch.cpp',
  'mapped_buffer.cpp',
  'mesa_drivers.c',
  'pipe.cpp',
  'resource.cpp',
  'screen.cpp',
  'staging.cpp',
  'transfer.cpp',
)

mesa_drivers = [dependency('libdrm', include_type: 'system')]
foreach name : drivers
  mesa_drivers += mesa.get_variable('driver_' + name).as_system()
endforeach

if drivers.contains('zink')
  gallium_sources += files('zink.c')
  mesa_drivers += [
    mesa.get_variable('idep_vulkan_util_headers').as_system(),
    mesa.get_variable('idep_vulkan_wsi_defines').as_system(),
    declare_dependency(
      sources: [mesa.get_variable('zink_device_info')[0], mesa.get_variable('zink_instance')[0]],
    ),
  ]
else
  gallium_sources += files('zink_absent.c')
endif

mesa_loader = []
foreach name : ['pipe_loader_static', 'galliumvl_stub', 'swdri', 'swkmsdri', 'wsw', 'ws_null']
  mesa_loader += mesa.get_variable('lib' + name)
endforeach

gallium = declare_dependency(
  link_with: static_library(
    'trefoil-gallium',
    gallium_sources,
    dependencies: [util, lanepipe, mesa_gallium, mesa_drivers, threads],
    link_with: mesa_loader,
    gnu_symbol_visibility: 'inlineshidden',
  ),
  dependencies: [util, lanepipe, mesa_gallium],
)
