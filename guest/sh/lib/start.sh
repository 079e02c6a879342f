# shellcheck shell=sh
# How every agent begins: it enters its own folder, where all its files are, and reads its settings.

set +aCefvx
dir=${0%/*}
first_dir=$PWD
cd "$dir" || exit
# If the caller exported a variable of this name, it would carry the token to other programs.
unset token
# shellcheck source=guest/sh/settings.example.sh
. "$dir/settings"

has() { command -v "$1" >/dev/null; }

# Output is bytes, which need not be text in the machine's locale.
awk() { LC_ALL=C command awk "$@"; }

# Prints a text as one word of the shell.
quote() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# Seconds on a clock that setting the time does not move, where the machine has one.
now() {
  if read -r uptime _ 2>/dev/null </proc/uptime; then echo "${uptime%.*}"; else date +%s; fi
}

# Helpers and units run with another environment than the userdata had. They take these variables from it.
# WAITCOND_ROOT is put before every path of the system, so that a test can stand in for a machine.
save_environment() {
  for name in PATH WAITCOND_ROOT http_proxy https_proxy no_proxy HTTPS_PROXY NO_PROXY; do
    eval "value=\$$name"
    [ -z "$value" ] || printf 'export %s=%s\n' "$name" "$(quote "$value")"
  done >environment
}

if [ "$1" = start ]; then
  save_environment
else
  # A script may install the only HTTP client in a folder of its own.
  callers_path=$PATH
  # shellcheck source=/dev/null
  . "$dir/environment"
  PATH=$PATH:$callers_path
fi
root=$WAITCOND_ROOT
