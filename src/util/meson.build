util = declare_dependency(
  include_directories: source_includes,
  link_with: static_library(
    'trefoil-util',
    files(
      'background_job.cpp',
      'build_identity.cpp',
      'cache.cpp',
      'digest.cpp',
      'machine.cpp',
      'settings.cpp',
      'stage.cpp',
      'thread_pool.cpp',
      'workers.cpp',
      'working.cpp',
    ),
    include_directories: source_includes,
    dependencies: [mesa_util, threads],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
