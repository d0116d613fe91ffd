fs = import('fs')

# The library and trefoil-cc find their helper processes relative to their own files.
helper_folder = get_option('prefix') / get_option('libexecdir') / 'trefoil'
helper_places = ['-DHELPER_IN_BUILD_TREE="../../src/tools"']
foreach name : ['libdir', 'bindir']
  helper_places += '-DHELPER_FROM_@0@="@1@"'.format(
    name.to_upper(),
    fs.relative_to(helper_folder, get_option('prefix') / get_option(name)),
  )
endforeach

configure_file(
  output: 'version.h',
  configuration: {'TREFOIL_VERSION': '"@0@"'.format(meson.project_version())},
)

util = declare_dependency(
  include_directories: source_includes,
  link_with: static_library(
    'trefoil-util',
    files(
      'background_job.cpp',
      'build_identity.cpp',
      'cache.cpp',
      'debug_notes.cpp',
      'digest.cpp',
      'helper_process.cpp',
      'machine.cpp',
      'settings.cpp',
      'stage.cpp',
      'thread_pool.cpp',
      'trace.cpp',
      'trace_file.cpp',
      'workers.cpp',
      'working.cpp',
    ),
    cpp_args: helper_places,
    include_directories: source_includes,
    dependencies: [mesa_util, threads],
    gnu_symbol_visibility: 'inlineshidden',
    override_options: unity,
  ),
)
