# shellcheck shell=bash
# What this machine and a command need, beyond lanepipe. Nothing here changes anything.
# The needs are printed one a line: the names of Mesa's drivers, and "pyopencl".

all_drivers=(llvmpipe radeonsi iris zink)

# machine_needs ROOT: the drivers that src/device/gallium/discovery.cpp would try here.
machine_needs() {
  local node
  for node in "$1"/dev/dri/renderD*; do
    [[ -e $node ]] || continue
    case $(readlink -- "$1/sys/class/drm/${node##*/}/device/driver") in
      */amdgpu | */radeon) echo radeonsi ;;
      */i915 | */xe) echo iris ;;
      '') printf '%s\n' radeonsi iris ;;
    esac
    echo zink
  done
  for node in nvidiactl dxg kgsl-3d0 mali0; do
    if [[ -e $1/dev/$node ]]; then echo zink; fi
  done
}

# drivers_named WORD...: lavapipe is the tests' name for zink on the CPU.
drivers_named() {
  local IFS='|'
  grep -owE "${all_drivers[*]}|lavapipe" <<<"$*" | sed s/lavapipe/zink/ || true
}

# Nobody can tell what will be typed into it.
starts_shell() {
  local word last=''
  for word; do [[ $word == -* ]] || last=${word##*/}; done
  [[ $last =~ ^((ba|da|k|z|fi|t?c)?sh|tmux|screen)$ ]]
}

# The command's words, and the text of any script among them.
command_text() {
  local word
  printf '%s\n' "$@"
  for word; do
    [[ -f $word && -r $word ]] || continue
    if [[ $word =~ \.(sh|py)$ || $(head -c2 -- "$word" | tr -d '\0') == '#!' ]]; then
      head -c1M -- "$word" | tr -d '\0'
    fi
  done
}

# command_needs [COMMAND [ARGUMENT...]]: goes by the environment too.
command_needs() {
  local text
  drivers_named "${TREFOIL_DEVICES-}"
  text=$(command_text "$@")
  if starts_shell "$@"; then
    printf '%s\n' "${all_drivers[@]}" pyopencl
  elif [[ ${1-} =~ bin/(piglit|cts|applications) ]]; then
    drivers_named "$@" # Their option -d.
  elif [[ $text == *TREFOIL_DEVICES* && $text =~ lanepipe|llvmpipe|radeonsi|iris|zink ]]; then
    drivers_named "$text"
  elif [[ $text == *TREFOIL_DEVICES* ]]; then
    printf '%s\n' "${all_drivers[@]}"
  fi
  if [[ $text =~ python|pytest|jupyter ]]; then echo pyopencl; fi
}
