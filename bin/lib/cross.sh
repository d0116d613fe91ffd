# shellcheck shell=bash disable=SC2034,SC2154
# The build for arm64, which on any other processor is a cross build that runs under qemu. Sourced
# after setup.sh, whose build folder it changes.

triple=aarch64-linux-gnu
sysroot=$cache/sysroot-$release-arm64
build=$root/build/arm64
emulation=$build/emulation
export TREFOIL_BUILD=$build

cross_packages=("g++-$triple" qemu-user)
# Debian cannot install these beside the host's own, so they are unpacked with all that they need.
sysroot_packages=(
  libdrm-dev libexpat1-dev libgmock-dev libzstd-dev ocl-icd-opencl-dev spirv-tools zlib1g-dev
  "libclang-$llvm_version-dev" "libclang-cpp$llvm_version-dev"
  "libllvmspirvlib-$llvm_version-dev" "llvm-$llvm_version-dev"
)
# These come without what they depend on, which is all of OpenGL.
piglit_libraries=(libegl1 libglvnd0)

is_emulated() { [[ $(uname -m) != aarch64 ]]; }

unpack_package() {
  dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink -C "$sysroot" "${@:2}"
}

# A private source list and package database leave the system's apt set-up alone, and need no root.
make_sysroot() (
  set -e
  local contents="${sysroot_packages[*]} ${piglit_libraries[*]}" private options package link
  mkdir -p -- "$cache"
  exec </dev/null >&2 9>"$sysroot.lock"
  flock 9
  [[ -f $sysroot/.contents && $(<"$sysroot/.contents") == "$contents" ]] && exit
  say "unpacking arm64's libraries and piglit into $sysroot"
  private=$(mktemp -d -p "$cache")
  trap 'rm -rf -- "$private"' EXIT
  cd -- "$private"
  mkdir -p lists/partial cache/archives/partial
  touch status
  echo "deb $(debian_mirror) $release main" >sources.list
  options=(
    -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::Etc::sourcelist=$private/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State=$private" -o "Dir::State::status=$private/status" -o "Dir::Cache=$private/cache"
    -o "APT::Sandbox::User=$(id -un)" -qq
  )
  apt-get "${options[@]}" update --error-on=any
  apt-get "${options[@]}" install --download-only --no-install-recommends "${sysroot_packages[@]}"
  apt-get "${options[@]}" download piglit "${piglit_libraries[@]}"

  rm -rf -- "$sysroot"
  mkdir -p -- "$sysroot/usr/lib"
  ln -s usr/lib "$sysroot/lib"
  # qemu shows any file of the sysroot in place of the host's, which would break /bin/sh and /etc.
  for package in cache/archives/*.deb lib*.deb; do
    unpack_package "$package" --anchored --exclude={./bin,./sbin,./etc,./var,./usr/{bin,sbin}}
  done
  # The rest is 2 GB of tests for OpenGL.
  unpack_package piglit_*.deb --wildcards '*/piglit/'{bin/cl-,lib/,tests/cl,generated_tests/cl/}'*'
  find "$sysroot" -lname '/*' | while read -r link; do
    ln -sfnr -- "$sysroot$(readlink -- "$link")" "$link"
  done
  echo "$contents" >"$sysroot/.contents"
)

# Makes $emulation/run, which runs a command so that it and its children can start arm64's programs.
make_emulation() {
  local compiler source=$root/tests/emulation/run_foreign.c
  for compiler in gcc "$triple-gcc"; do
    [[ $emulation/$compiler/librun_foreign.so -nt $source ]] && continue
    mkdir -p -- "$emulation/$compiler"
    "$compiler" -O2 -Wall -Wextra -shared -fPIC "$source" -o "$emulation/$compiler/librun_foreign.so"
  done
  # The dynamic linker passes over the other architecture's library.
  cat >"$emulation/run.$$" <<END
#!/bin/bash
export TREFOIL_QEMU=$(command -v qemu-aarch64) QEMU_LD_PREFIX=${sysroot@Q}
export QEMU_CPU=\${QEMU_CPU:-neoverse-n1} PIGLIT_DIR=${sysroot@Q}/usr/lib/$triple/piglit
export LD_LIBRARY_PATH=${emulation@Q}/gcc:${emulation@Q}/$triple-gcc LD_PRELOAD=librun_foreign.so
exec env "\$@"
END
  chmod +x "$emulation/run.$$"
  mv -- "$emulation/run.$$" "$emulation/run"
}

# Meson configures anew whenever this file is written.
write_cross_file() {
  [[ -f $build/build.ninja ]] || cat >"$build/cross.ini" <<END
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'

[binaries]
c = ['ccache', '$triple-gcc', '--sysroot=$sysroot']
cpp = ['ccache', '$triple-g++', '--sysroot=$sysroot']
ar = '$triple-ar'
strip = '$triple-strip'
pkg-config = 'pkgconf'
python3 = '$python'
llvm-config = ['$emulation/run', '$sysroot/usr/lib/llvm-$llvm_version/bin/llvm-config']
exe_wrapper = '$emulation/run'

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/$triple/pkgconfig', '$sysroot/usr/share/pkgconfig']
END
}

build_arm64_tests() {
  local test_targets
  if is_emulated; then
    has_apt || die "the cross build for arm64 needs Debian's packages"
    drivers=(llvmpipe)
    install_packages "${core_packages[@]}" "${cross_packages[@]}"
    make_sysroot
    make_emulation
    write_cross_file
    setup_options=(--cross-file "$build/cross.ini")
  else
    narrow_to llvmpipe
    install_packages "${build_packages[@]}" piglit
  fi
  build_targets "${product_targets[@]}"
  test_targets=$("${harness[@]}" targets)
  # shellcheck disable=SC2086 # One name a line, from the build folder.
  build_targets $test_targets
}
