# What runs in the compiler process. llvm_version.h has what depends on the version of Clang.
llvm_libdir = llvm.get_variable(configtool: 'libdir')
llvm_major = llvm.version().split('.')[0]
clang_resources = llvm_libdir / 'clang' / (llvm_major == '15' ? llvm.version() : llvm_major)
spirv_tools = dependency('SPIRV-Tools', include_type: 'system')

compiler_helper = declare_dependency(
  dependencies: compiler,
  link_with: static_library(
    'trefoil-compiler-helper',
    files(
      'atomics.cpp',
      'attributes.cpp',
      'built_in_calls.cpp',
      'built_in_imports.cpp',
      'built_in_source.cpp',
      'clang_extensions.cpp',
      'declarations.cpp',
      'empty_arrays.cpp',
      'finish.cpp',
      'front_end.cpp',
      'intake.cpp',
      'language.cpp',
      'large_tables.cpp',
      'link_check.cpp',
      'linker.cpp',
      'mend.cpp',
      'pointee_types.cpp',
      'server.cpp',
      'service.cpp',
      'source_files.cpp',
      'spirv_module.cpp',
      'symbol_scan.cpp',
      'translate.cpp',
      'wide_integers.cpp',
    ),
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
