# What runs in the compiler process. llvm_version.h has what depends on the version of Clang.
llvm_libdir = llvm.get_variable(configtool: 'libdir')
llvm_major = llvm.version().split('.')[0]
clang_resources = llvm_libdir / 'clang' / (llvm_major == '15' ? llvm.version() : llvm_major)

frontend = declare_dependency(
  dependencies: compiler,
  link_with: static_library(
    'trefoil-frontend',
    files(
      'clang/declarations.cpp',
      'clang/extension_header.cpp',
      'clang/front_end.cpp',
      'clang/language.cpp',
      'clang/source_files.cpp',
      'ir/atomics.cpp',
      'ir/attributes.cpp',
      'ir/built_in_calls.cpp',
      'ir/clang_extensions.cpp',
      'ir/empty_arrays.cpp',
      'ir/instruction_calls.cpp',
      'ir/large_tables.cpp',
      'ir/legalize.cpp',
      'ir/pointee_types.cpp',
      'ir/translate.cpp',
      'ir/wide_integers.cpp',
      'link/built_in_imports.cpp',
      'link/built_in_source.cpp',
      'link/constant_addresses.cpp',
      'link/dialects.cpp',
      'link/finish.cpp',
      'link/foreign_parts.cpp',
      'link/hints.cpp',
      'link/intake.cpp',
      'link/link_check.cpp',
      'link/linker.cpp',
      'link/odd_integers.cpp',
      'link/repairs.cpp',
      'link/symbol_scan.cpp',
      'server.cpp',
      'service.cpp',
    ),
    editable_spirv,
    cpp_args: '-DOPENCL_BASE_HEADER="@0@"'.format(clang_resources / 'include/opencl-c-base.h'),
    implicit_include_directories: false,
    dependencies: [
      compiler,
      mesa_util,
      llvm,
      cpp.find_library('clang-cpp', dirs: llvm_libdir),
      dependency('LLVMSPIRVLib', include_type: 'system'),
      spirv_tools,
      threads,
    ],
    gnu_symbol_visibility: 'inlineshidden',
    # Its time is spent in Clang and the translator, whose headers are slow to optimise.
    override_options: ['optimization=1'],
  ),
)
