trefoil_compiler = executable(
  'trefoil-compiler',
  'compiler_main.cpp',
  dependencies: compiler_helper,
  link_args: '-Wl,--gc-sections',
  install: true,
  install_dir: helper_folder,
)

trefoil_cc = executable(
  'trefoil-cc',
  'cc_main.cpp',
  'command_line.cpp',
  'files.cpp',
  dependencies: core,
  link_args: '-Wl,--gc-sections',
  install: true,
)
install_man('trefoil-cc.1')
