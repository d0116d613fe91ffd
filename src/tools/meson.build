trefoil_compiler = executable(
  'trefoil-compiler',
  'compiler_main.cpp',
  dependencies: compiler_helper,
  link_args: '-Wl,--gc-sections',
  install: true,
  install_dir: helper_folder,
)
