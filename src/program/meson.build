fs = import('fs')

# The library and trefoil-cc find the compiler process relative to their own files.
helper_folder = get_option('prefix') / get_option('libexecdir') / 'trefoil'
helper_places = ['-DHELPER_IN_BUILD_TREE="../../src/tools"']
foreach name : ['libdir', 'bindir']
  helper_places += '-DHELPER_FROM_@0@="@1@"'.format(
    name.to_upper(),
    fs.relative_to(helper_folder, get_option('prefix') / get_option(name)),
  )
endforeach

compiler = declare_dependency(
  dependencies: spirv,
  link_with: static_library(
    'trefoil-compiler',
    files(
      'archive.cpp',
      'binary.cpp',
      'compiler.cpp',
      'device_check.cpp',
      'log.cpp',
      'options.cpp',
      'process_pool.cpp',
      'protocol.cpp',
      'reflect.cpp',
      'spawn.cpp',
      'spirv_rules.cpp',
      'symbols.cpp',
    ),
    cpp_args: helper_places,
    implicit_include_directories: false,
    dependencies: [spirv, mesa_nir, threads],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
