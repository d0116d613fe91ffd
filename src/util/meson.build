util = declare_dependency(
  include_directories: source_includes,
  link_with: static_library(
    'trefoil-util',
    files(
      'build_identity.cpp',
      'cache.cpp',
      'digest.cpp',
      'library_use.cpp',
      'machine.cpp',
      'settings.cpp',
      'thread_pool.cpp',
    ),
    include_directories: source_includes,
    dependencies: [mesa_util, threads],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
