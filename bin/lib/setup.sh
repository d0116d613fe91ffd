# shellcheck shell=bash disable=SC2034
# What the scripts of bin/ and .ci/ share: installing packages, building, and choosing the driver.
# Every message goes to stderr, and nothing here reads stdin: both belong to the user's command.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$root/build
cache=${XDG_CACHE_HOME:-$HOME/.cache}/trefoil-build

# shellcheck source=bin/lib/choice.sh
source "$root/bin/lib/choice.sh"
# shellcheck source=bin/lib/packages.sh
source "$root/bin/lib/packages.sh"

say() { printf 'trefoil: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

wrap_value() { sed -n "s/^$1 = //p" "$root/subprojects/mesa.wrap"; }

python=python3
if has_apt; then python=/usr/bin/python3; fi # Debian's modules are for Debian's Python.
harness=("$python" -B "$root/tests/run.py")

product_targets=(trefoil-runtime trefoil-examples trefoil-benchmark)
mesa_folder=$(wrap_value directory)
declare -A shim_targets=(
  [radeonsi]=subprojects/$mesa_folder/src/amd/drm-shim/libamdgpu_noop_drm_shim.so
  [iris]=subprojects/$mesa_folder/src/intel/tools/libintel_noop_drm_shim.so
)
# The library comes first.
declare -A simulator_targets=(
  [radeonsi]=tests/simulator/amd/libtrefoil_amd_simulator.so
  [iris]='tests/simulator/intel/libtrefoil_intel_simulator.so tests/simulator/intel/trefoil-compiler'
)

# Mesa's drivers to build in, and what building them takes. All, unless a script narrows them.
drivers=("${all_drivers[@]}")
choose_packages "${drivers[@]}"
setup_options=()

configured_drivers() {
  local record=$build/meson-info/intro-buildoptions.json
  [[ -f $record ]] || return 0
  "$python" -Sc 'import json, sys
print(*{option["name"]: option["value"] for option in json.load(sys.stdin)}["gallium-drivers"])' \
    <"$record"
}

# add_drivers WORDS: sets `drivers` to those among the words and those that the build has already.
# So a build only grows, and commands that take turns do not undo each other's work.
add_drivers() {
  local named name
  named=$(drivers_named "$1" "$(configured_drivers)")
  drivers=()
  for name in "${all_drivers[@]}"; do
    if [[ $named == *$name* ]]; then drivers+=("$name"); fi
  done
}

# narrow_to NEEDS: installs and builds only for those needs, as choice.sh prints them.
narrow_to() {
  add_drivers "$1"
  # shellcheck disable=SC2086 # One word each.
  choose_packages "${drivers[@]}" $1
  [[ ${drivers[*]} == *radeonsi* ]] || has_backported_libdrm || unset 'backported[libdrm-dev]'
}

is_mesa_tarball() {
  [[ -f $1 && $(sha256sum <"$1") == "$(wrap_value source_hash)  -" ]]
}

# Leaves Mesa's tarball in the cache if Debian's archive has it. Otherwise Meson downloads it from
# the wrap's address, and checks the same hash.
fetch_mesa() {
  local tarball version=${mesa_folder#mesa-}
  tarball=$cache/$(wrap_value source_filename)
  is_mesa_tarball "$tarball" && return
  rm -f -- "$tarball"
  has_apt || return 0
  say "downloading Mesa $version from Debian's source package into $cache"
  if download_upstream_tarball mesa "$version" "$tarball.$$" && is_mesa_tarball "$tarball.$$"; then
    mv -- "$tarball.$$" "$tarball"
  else
    rm -f -- "$tarball.$$"
    say "Debian's archive did not give that tarball; trying $(wrap_value source_url)"
  fi
}

# Meson patches Mesa only while it unpacks it, so a copy from before a change of a patch must go.
refresh_mesa() {
  local folder=$root/subprojects/$mesa_folder name
  [[ -d $folder ]] || return 0
  for name in $(wrap_value diff_files | tr , ' '); do cat "$root/subprojects/packagefiles/$name"; done |
    patch --reverse --dry-run --force --silent --fuzz=0 -p1 -d "$folder" >/dev/null && return
  say "unpacking Mesa again, since its patches have changed"
  fetch_mesa
  rm -rf -- "$folder"
  meson subprojects download --sourcedir "$root" mesa
}

has_all_drivers() { ((${#drivers[@]} == ${#all_drivers[@]})); }

# The shims come with the last driver.
driver_options() {
  local IFS=, shims=false
  if has_all_drivers; then shims=true; fi
  printf '%s\n' "-Dgallium-drivers=${drivers[*]}" "-Dshims=$shims"
}

configure() {
  local options
  mapfile -t options < <(driver_options)
  options+=(-Dtests=enabled)
  # Other compilers have other warnings, which must not stop a first build.
  case $release in bookworm | trixie) options+=(-Dwerror=true) ;; esac
  fetch_mesa
  if has_apt; then
    # The LLVM must be the translator's, which need not be first on PATH.
    cat >"$build/debian.ini" <<END
[binaries]
c = ['ccache', 'gcc']
cpp = ['ccache', 'g++']
python3 = '$python'
llvm-config = 'llvm-config-$llvm_version'
END
    options+=(--native-file "$build/debian.ini")
  fi
  say "configuring in $build"
  meson setup "${options[@]}" "${setup_options[@]}" "$build" "$root"
}

# A new driver changes the macros of all that includes Mesa, so Ninja compiles it again. ccache has
# the results, since it also compares files after the preprocessor.
configure_more_drivers() {
  local options configured
  configured=$(configured_drivers)
  add_drivers "${drivers[*]}"
  [[ $(wc -w <<<"$configured") != "${#drivers[@]}" ]] || return 0
  say "configuring again, for lanepipe and ${drivers[*]}"
  mapfile -t options < <(driver_options)
  # Meson gives Mesa its options only the first time.
  options+=("-Dmesa:${options[0]#-D}")
  if has_all_drivers; then options+=('-Dmesa:tools=drm-shim,intel'); fi
  meson setup --reconfigure --clearcache "${options[@]}" "$build" "$root"
}

# The base directory makes the cache's keys the same for every checkout.
use_build_cache() {
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

# Mesa has one step that is always out of date, so Ninja never says that it has no work. This looks
# for any other reason to build.
is_built() {
  local reasons
  reasons=$(ninja -n -d explain "$@" 2>&1 >/dev/null) || return
  ! grep -qvE '^$| is dirty$|output PHONY of phony edge' <<<"$reasons"
}

# build_targets TARGET...: silent when there is nothing to do. Targets are always named, since
# Meson's default one would build Mesa's GL code and tools as well.
build_targets() (
  set -e
  exec </dev/null >&2
  use_build_cache
  export MESON_PACKAGE_CACHE_DIR=$cache
  mkdir -p -- "$build" "$cache"
  exec 9>"$build/.lock"
  flock 9
  refresh_mesa
  [[ -f $build/build.ninja ]] || configure
  ((${#setup_options[@]})) || configure_more_drivers
  cd -- "$build"
  is_built "$@" && exit
  say "building $*"
  ninja -j "$(nproc)" "$@" 9>&-
)

build_tests() {
  local test_targets
  # shellcheck disable=SC2068 # Several names in one.
  build_targets "${product_targets[@]}" "${shim_targets[@]}" ${simulator_targets[@]}
  test_targets=$("${harness[@]}" targets)
  # shellcheck disable=SC2086 # One name a line, from the build folder.
  build_targets $test_targets
}

# use_driver LIBRARY FOLDER: makes it the only one that an ICD loader finds, through that folder.
use_driver() {
  local icd=$2/trefoil.icd
  if [[ ! -f $icd || $(<"$icd") != "$1" ]]; then
    mkdir -p -- "$2"
    printf '%s\n' "$1" >"$icd"
  fi
  export OCL_ICD_VENDORS=$2/
  unset OCL_ICD_FILENAMES
}

# Under bin/run --simulate the driver has been chosen.
use_built_driver() {
  [[ -n ${TREFOIL_SIMULATOR-} ]] || use_driver "$build/src/api/libTrefoilOpenCL.so.1" "$build/vendors"
}

# wants_build ARGUMENT...: whether a test script with these arguments should build first.
wants_build() {
  local argument
  for argument; do
    case $argument in --no-build | --help | -h) return 1 ;; esac
  done
}
