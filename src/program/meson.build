compiler = declare_dependency(
  dependencies: spirv,
  link_with: static_library(
    'trefoil-compiler',
    files(
      'archive.cpp',
      'binary.cpp',
      'compiler.cpp',
      'device_check.cpp',
      'enqueued_blocks.cpp',
      'log.cpp',
      'options.cpp',
      'process_pool.cpp',
      'protocol.cpp',
      'reflect.cpp',
      'spawn.cpp',
      'spirv_rules.cpp',
      'symbols.cpp',
    ),
    implicit_include_directories: false,
    dependencies: [spirv, mesa_nir, threads],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
