llvm_major = llvm.version().split('.')[0]
clang = find_program('clang-' + llvm_major, 'clang')
llvm_spirv = find_program('llvm-spirv-' + llvm_major, 'llvm-spirv')
# Translator 15 reads only typed pointers.
pointer_kind = llvm_major == '15' ? ['-Xclang', '-no-opaque-pointers'] : []

library_words = []
foreach width : ['32', '64']
  bitcode = custom_target(
    input: 'library.cl',
    output: 'library_@0@.bc'.format(width),
    depfile: 'library_@0@.d'.format(width),
    command: [
      [clang, '-target', 'spir64', '-cl-std=CL1.2', '-O0', '-Wall', '-DWIDTH=' + width],
      pointer_kind,
      ['-MD', '-MF', '@DEPFILE@', '-c', '-emit-llvm', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  module = custom_target(
    input: bitcode,
    output: '@BASENAME@.spv',
    command: [llvm_spirv, '@INPUT@', '-o', '@OUTPUT@'],
  )
  library_words += custom_target(
    input: ['embed.py', module],
    output: 'library_@0@.inc'.format(width),
    command: [python, '@INPUT@', '@OUTPUT@'],
  )
endforeach
