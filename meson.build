project(
  'trefoil',
  'c',
  'cpp',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 1.3',
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release',
    'cpp_std=c++20',
    'c_std=c11',
    'warning_level=2',
  ],
)

cpp = meson.get_compiler('cpp')
python = find_program('python3')

add_project_arguments(
  '-DCL_TARGET_OPENCL_VERSION=300',
  '-Wno-missing-field-initializers',
  '-ffunction-sections',
  '-fdata-sections',
  # As on x86-64. For Arm, GCC would fuse products with sums, and make char unsigned.
  '-ffp-contract=off',
  '-fsigned-char',
  language: ['c', 'cpp'],
)

# Most of the time of compiling one C++ file goes to its headers, so a target's files are compiled
# several to a unit. Meson's own option would apply to Mesa too, which does not allow it.
files_per_unit = get_option('files-per-unit')
unity = files_per_unit == 1 ? {} : {'unity': 'on', 'unity_size': files_per_unit}
add_project_arguments(
  # A unit names its files by their whole paths, which would keep checkouts from sharing a ccache.
  '-fmacro-prefix-map=@0@/='.format(meson.project_build_root()),
  # GCC takes each file of a unit for a header.
  cpp.get_supported_arguments('-Wno-subobject-linkage'),
  language: 'cpp',
)
meson.add_postconf_script(python, files('bin/lib/list_sources.py'))

# Our cache and those of Mesa's drivers tell releases apart by it. zink and iris want 20 bytes.
add_project_link_arguments('-Wl,--build-id=sha1', language: ['c', 'cpp'])

drivers = get_option('gallium-drivers')
# With no driver, Mesa would leave out Gallium's headers too. This one is then not built.
mesa_choice = drivers == [] ? ['llvmpipe'] : drivers
# Mesa installs its tools and nothing else of this configuration, so they are there only on request.
mesa_tools = get_option('shims') ? ['drm-shim', 'intel'] : []
mesa = subproject(
  'mesa',
  default_options: {
    'gallium-drivers': mesa_choice,
    'tools': mesa_tools,
    # Mesa's headers declare other functions under NDEBUG, so both sides must agree on it.
    'b_ndebug': get_option('b_ndebug'),
    'llvm': 'enabled',
    'shared-llvm': 'enabled',
    'opengl': false,
    'cpp_std': 'c++17',
    'c_std': 'c11',
    'warning_level': '0',
    'werror': false,
    'vulkan-drivers': [],
    'platforms': [],
    'video-codecs': [],
    'gles1': 'disabled',
    'gles2': 'disabled',
    'glx': 'disabled',
    'egl': 'disabled',
    'gbm': 'disabled',
    'gallium-va': 'disabled',
    'gallium-vdpau': 'disabled',
    'gallium-xa': 'disabled',
    'valgrind': 'disabled',
    'libunwind': 'disabled',
    'lmsensors': 'disabled',
    'xmlconfig': 'disabled',
  },
)

foreach name : drivers
  assert(
    mesa.get_variable('gallium_drivers').contains(name),
    'Mesa keeps its first options, so also give -Dmesa:gallium-drivers=' + ','.join(drivers),
  )
endforeach

# Mesa exports no dependency objects, so they are assembled here from its variables.
mesa_includes = []
foreach name : ['include', 'src', 'gallium', 'gallium_aux', 'gallium_drivers', 'gallium_winsys']
  mesa_includes += mesa.get_variable('inc_' + name)
endforeach
mesa_headers = [
  declare_dependency(
    include_directories: mesa_includes,
    compile_args: mesa.get_variable('pre_args'),
  ).as_system(),
]
mesa_util = mesa_headers + [mesa.get_variable('idep_mesautil').as_system()]
mesa_nir = mesa_util + [
  mesa.get_variable('idep_nir').as_system(),
  mesa.get_variable('idep_vtn').as_system(),
  declare_dependency(sources: mesa.get_variable('spirv_info')[0]),
]
# lanepipe needs only Gallium's headers.
mesa_gallium = mesa_nir
if drivers != []
  mesa_gallium += declare_dependency(link_with: mesa.get_variable('libgallium'))
endif

llvm = dependency('llvm', version: '>= 15', static: false, include_type: 'system', method: 'config-tool')
opencl_headers = dependency('OpenCL-Headers', include_type: 'system')
threads = dependency('threads')

subdir('src')

opencl_loader = dependency('OpenCL', required: get_option('tests'))
gtest = dependency('gmock', required: get_option('tests'))
if opencl_loader.found() and gtest.found()
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
