# Most of its time goes to loops over lanes, to fused multiply-adds and to halves.
speed_arguments = ['-flto=auto', '-fno-math-errno', '-ffp-contract=off']
if cpp.get_define('__AVX2__', args: '-march=native') != ''
  speed_arguments += '-march=x86-64-v3'
endif

shared_module(
  'trefoil_amd_simulator',
  files(
    'isa/accesses.cpp',
    'isa/assembly.cpp',
    'isa/buffer.cpp',
    'isa/comparisons.cpp',
    'isa/control.cpp',
    'isa/cross_lane.cpp',
    'isa/decoder.cpp',
    'isa/formats.cpp',
    'isa/global_memory.cpp',
    'isa/image.cpp',
    'isa/instruction.cpp',
    'isa/integers.cpp',
    'isa/local_memory.cpp',
    'isa/modifiers.cpp',
    'isa/operands.cpp',
    'isa/operations.cpp',
    'isa/reals.cpp',
    'isa/scalar.cpp',
    'isa/texels.cpp',
    'linux/amdgpu.cpp',
    'linux/buffers.cpp',
    'linux/preload.cpp',
    'machine/cache.cpp',
    'machine/commands.cpp',
    'machine/dispatch.cpp',
    'machine/memory.cpp',
  ),
  cpp_args: speed_arguments,
  link_args: speed_arguments,
  include_directories: [source_includes, support_includes],
  dependencies: [
    mesa_headers,
    llvm,
    declare_dependency(
      include_directories: mesa.get_variable('inc_amd_common'),
      dependencies: mesa.get_variable('idep_amdgfxregs_h'),
    ).as_system(),
  ],
  gnu_symbol_visibility: 'hidden',
  override_options: unity + {'optimization': '3'},
)
