# shellcheck shell=bash
# How the steps in install/ get programs. Each function does nothing for what is there already.

export WAITCOND_TOOLS=${WAITCOND_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/waitcond-tools}

# from_debian PACKAGE...
from_debian() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# from_conda_forge NAME PACKAGE...: installs into $WAITCOND_TOOLS/NAME, whose programs go last on PATH.
from_conda_forge() {
  local prefix=$WAITCOND_TOOLS/$1
  shift
  if [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
    echo "$*" >"$prefix/.packages"
  fi
  export PATH=$PATH:$prefix/bin
}
