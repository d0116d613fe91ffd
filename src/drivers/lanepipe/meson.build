lanepipe_dependencies = [util, mesa_gallium, llvm, threads]
lanepipe = declare_dependency(
  dependencies: [util, llvm, threads],
  link_with: static_library(
    'lanepipe',
    files(
      'absent.cpp',
      'pool.cpp',
    ),
    dependencies: lanepipe_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
