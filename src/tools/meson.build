trefoil_compiler = executable(
  'trefoil-compiler',
  'compiler_main.cpp',
  dependencies: frontend,
  link_args: '-Wl,--gc-sections',
  install: true,
  install_dir: helper_folder,
)

trefoil_wake_gpu = executable(
  'trefoil-wake-gpu',
  'wake_gpu_main.cpp',
  dependencies: mesa_headers,
  install: true,
  install_dir: helper_folder,
)

trefoil_cc = executable(
  'trefoil-cc',
  'cc_main.cpp',
  'command_line.cpp',
  'dependencies.cpp',
  'files.cpp',
  dependencies: runtime,
  override_options: unity,
  link_args: '-Wl,--gc-sections',
  install: true,
)
install_man('trefoil-cc.1')
