# shellcheck shell=sh
# waitcond-stage, waitcond-data, waitcond-done, waitcond-exit and waitcond-get. Each is a small file that calls the agent.

HELPERS='stage data done exit get'

# The files hold no secret, so any user may run them. Another user cannot reach the agent: a stage is then skipped,
# and the other helpers fail, since a result must not be lost unseen.
write_helpers() (
  umask 022
  for name in $HELPERS; do
    rm -f "$1/waitcond-$name"
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' "agent=$(quote "$dir/agent")" '[ -r "$agent" ] && exec /bin/sh "$agent" '"$name"' "$@"' \
      'echo "$0: only the user that runs the userdata can report" >&2' "[ $name = stage ]" >"$1/waitcond-$name" &&
      chmod 755 "$1/waitcond-$name" || exit
  done
)

# /usr/bin comes first, since it is on every PATH that a script or sudo may set. Fails if no such folder was written.
install_helpers() {
  write_helpers "$dir.bin"
  [ "${dir%/*}" = "$root/var/lib/waitcond-userdata" ] || return
  for folder in /usr/bin /usr/local/bin /opt/bin; do
    [ -w "$root$folder" ] && write_helpers "$root$folder" && return
  done
}

set_data() {
  rm -f json
  if [ "$1" = --json ]; then
    shift
    : >json
  fi
  # A value that was not written whole must not go with a success.
  if [ $# = 0 ]; then cat; else printf %s "$*"; fi >data || fail 'waitcond-data could not write to the disk'
  add_mask data
}

# A helper never fails for a signal that was not delivered, so that a deleted handle cannot stop a boot.
run_helper() {
  helper=$1
  shift
  [ "$helper" != get ] || get "$@"
  [ ! -e retired ] || exit 0
  # An operator may have had the server forget the last result, so this one is always sent.
  [ "$helper" != exit ] || rm -f sent
  case $helper:$1 in
    stage:*)
      stage=$(printf %s "$*" | mask | head -c 500)
      printf %s "$stage" >own_stage
      rm -f former_stage
      announce "$stage"
      ;;
    data:*) set_data "$@" ;;
    done:* | exit:0) succeed 'The script is done' ;;
    exit: | exit:0* | exit:*[!0-9]*) fail 'waitcond-exit was given no exit code' ;;
    exit:*) fail "The script exited with code $1" "$1" ;;
  esac
  exit 0
}
