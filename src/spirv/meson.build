spirv = declare_dependency(
  dependencies: util,
  link_with: static_library(
    'trefoil-spirv',
    files(
      'instruction.cpp',
      'module_index.cpp',
      'types.cpp',
      'writer.cpp',
    ),
    implicit_include_directories: false,
    dependencies: [util, mesa_nir],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)

# Editing needs the grammar in SPIRV-Tools, which only the compiler process loads.
spirv_tools = dependency('SPIRV-Tools', include_type: 'system')
editable_spirv = files('editable_module.cpp')
