# Mesa's version is in that folder's name, so the command changes whenever the grammar does.
grammar = custom_target(
  input: 'generate_grammar.py',
  output: 'grammar.inc',
  command: [
    python,
    '@INPUT@',
    mesa.get_variable('dir_source_root') / 'src/compiler/spirv/spirv.core.grammar.json',
  ],
  capture: true,
)

spirv = declare_dependency(
  dependencies: util,
  link_with: static_library(
    'trefoil-spirv',
    files(
      'grammar.cpp',
      'instruction.cpp',
      'module_index.cpp',
      'needs.cpp',
      'types.cpp',
      'writer.cpp',
    ),
    grammar,
    cpp_args: '-DSPV_ENABLE_UTILITY_CODE',
    implicit_include_directories: false,
    dependencies: [util, mesa_nir],
    gnu_symbol_visibility: 'inlineshidden',
    override_options: unity,
  ),
)

# Only the compiler process loads SPIRV-Tools, and LLVM, whose containers editing uses.
spirv_tools = dependency('SPIRV-Tools', include_type: 'system')
editable_spirv = files('editable_module.cpp')
