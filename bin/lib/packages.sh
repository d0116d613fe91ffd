# shellcheck shell=bash disable=SC2034
# The Debian packages that each script needs, and how they are installed. Sourced by setup.sh.

release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)

# The newest LLVM for which there is a SPIR-V translator: an installed one, or else one of apt's.
newest_llvm() {
  { compgen -G '/usr/bin/llvm-spirv-*' || apt-cache pkgnames llvm-spirv- 2>/dev/null || true; } |
    sed 's/.*-//' | sort -n | tail -n1
}

case $release in
  bookworm) llvm_version=15 ;;
  forky) llvm_version=$(newest_llvm) ;; # Sid has the same name.
  *) llvm_version=19 ;;
esac
llvm_version=${llvm_version:-21} # While apt has no lists.

# Debian 12's own versions of these are too old: of Meson for Mesa, and of libdrm for radeonsi.
declare -A backported=([meson]=1.3 [libdrm-dev]=2.4.121)

# For lanepipe alone.
core_packages=(
  bison ca-certificates ccache clinfo flex g++ libgmock-dev libgtest-dev libzstd-dev meson
  ninja-build ocl-icd-opencl-dev patch pkgconf python3-mako python3-packaging python3-yaml
  spirv-headers spirv-tools xz-utils zlib1g-dev zstd
  "clang-$llvm_version" "libclang-$llvm_version-dev" "libclang-cpp$llvm_version-dev"
  "libllvmspirvlib-$llvm_version-dev" "llvm-$llvm_version-dev" "llvm-spirv-$llvm_version"
)
# Debian 12 and 13 have its files in spirv-tools.
if [[ $release == forky ]]; then core_packages+=(spirv-tools-dev); fi
# For each need that choice.sh names.
declare -A needed_packages=(
  [llvmpipe]=libdrm-dev
  [radeonsi]='libdrm-dev libelf-dev'
  [iris]="libdrm-dev libexpat1-dev python3-ply libclc-$llvm_version libclc-$llvm_version-dev"
  [zink]='libdrm-dev libvulkan1'
  [pyopencl]=python3-pyopencl
)

# choose_packages NEED...: sets build_packages.
choose_packages() {
  local need packages
  build_packages=("${core_packages[@]}")
  for need; do
    read -ra packages <<<"${needed_packages[$need]}"
    build_packages+=("${packages[@]}")
  done
}

test_packages=(
  binutils clblast-tests gdb linux-perf make mesa-vulkan-drivers piglit python3-pyopencl
)
application_packages=(
  clpeak darktable ffmpeg hashcat libboost-dev libegl-mesa0 libegl1 libgl1-mesa-dri libopengl0
  libopenmm-plugins libviennacl-dev mesa-opencl-icd pocl-opencl-icd python3-gpyfft python3-halide
  python3-opencv python3-pyfai python3-simtk
)
fuzz_packages=()
# Clang 15's own packages hold libFuzzer.
((llvm_version == 15)) || fuzz_packages+=("libclang-rt-$llvm_version-dev")
packaging_packages=(build-essential debhelper fakeroot git lintian)
lint_packages=("clang-format-$llvm_version" "clang-tidy-$llvm_version" flake8 git mypy shellcheck)

has_apt() { command -v apt-get >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "installing packages needs root, and there is no sudo"
    sudo "$@"
  fi
}

# The address from which this system gets its release.
debian_mirror() {
  apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/$release/InRelease'.*|\1|p" | sed -n 1p
}

has_backports() {
  [[ $(apt-get update --print-uris) == *"/dists/$release-backports/"* ]]
}

# libdrm's headers must be of the version of its library, which may be that of the backports.
has_backported_libdrm() { [[ $(dpkg-query -W -f '${Version}' libdrm2 2>/dev/null) == *~bpo* ]]; }

missing_packages() {
  local -A installed
  local name state version
  while read -r name state version; do
    [[ $state == installed ]] && installed[$name]=$version
  done < <(dpkg-query -W -f '${Package} ${db:Status-Status} ${Version}\n' "$@" 2>/dev/null)
  for name; do
    if [[ ! -v installed[$name] ]] || {
      [[ -v backported[$name] ]] &&
        dpkg --compare-versions "${installed[$name]}" lt "${backported[$name]}"
    }; then
      echo "$name"
    fi
  done
}

# install_packages NAME...: installs those that are missing, after saying so. Without apt, Meson
# names what is missing.
install_packages() {
  has_apt || return 0
  local name source_line='' from_release=() from_backports=()
  local source_list=/etc/apt/sources.list.d/trefoil-backports.list
  for name in $(missing_packages "$@" | sort -u); do
    if [[ $release == bookworm && -v backported[$name] ]]; then
      from_backports+=("$name")
    else
      from_release+=("$name")
    fi
  done
  ((${#from_release[@]} + ${#from_backports[@]})) || return 0

  say "about to change this system, as root:"
  if ((${#from_backports[@]})); then
    if ! has_backports; then
      source_line="deb $(debian_mirror) $release-backports main"
      [[ $source_line != 'deb  '* ]] || die "apt has no source for $release"
      say "  write '$source_line' to $source_list"
    fi
    say "  install from $release-backports: ${from_backports[*]}"
  fi
  ((${#from_release[@]} == 0)) || say "  install: ${from_release[*]}"

  local install=(env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends)
  {
    [[ -z $source_line ]] || as_root tee "$source_list" <<<"$source_line" >/dev/null
    as_root apt-get update || say "apt could not update every source; going on with those it has"
    ((${#from_backports[@]} == 0)) ||
      as_root "${install[@]}" -t "$release-backports" "${from_backports[@]}"
    ((${#from_release[@]} == 0)) || as_root "${install[@]}" "${from_release[@]}"
  } </dev/null >&2
}

# download_upstream_tarball PACKAGE VERSION FILE: the upstream tarball of a Debian source package.
# A private source list leaves the system's apt set-up alone, and needs no root.
download_upstream_tarball() (
  local package=$1 version=$2 file=$3 suite=$release private options address
  [[ $release != bookworm ]] || suite=$release-backports
  private=$(mktemp -d) || exit
  trap 'rm -rf -- "$private"' EXIT
  mkdir -p "$private/lists/partial" "$private/cache"
  echo "deb-src $(debian_mirror) $suite main" >"$private/sources.list"
  options=(
    -o "Dir::Etc::sourcelist=$private/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::Lists=$private/lists" -o "Dir::Cache=$private/cache"
    -o "APT::Sandbox::User=$(id -un)"
  )
  apt-get "${options[@]}" update || exit
  address=$(apt-get "${options[@]}" source --print-uris "$package" |
    sed -n "s|^'\([^']*\)' ${package}_$version\.orig\.tar\.xz .*|\1|p")
  [[ -n $address ]] && /usr/lib/apt/apt-helper "${options[@]}" download-file "$address" "$file"
)
