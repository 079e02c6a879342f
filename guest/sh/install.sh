#!/bin/sh
# The start of every userdata for Linux: it puts the agent on the machine's disk, where the helpers and later boots
# find it. The server adds the functions save_programs and save_userdata, and a call of `install_agent KEY COMMAND`.

# save NAME: writes its input to a new file, since an earlier agent may still be reading the old one.
save() {
  rm -f "$waitcond_dir/$1"
  cat >"$waitcond_dir/$1"
}

install_in() {
  waitcond_dir=${1:?}/$waitcond_key
  (umask 022 && mkdir -p "$waitcond_dir" "$waitcond_dir.bin") && chmod 700 "$waitcond_dir" &&
    save_programs && save_userdata
}

install_agent() {
  # A clone of a machine has another instance id, and so reports for itself.
  waitcond_key=$1-$(
    { cat "$WAITCOND_ROOT/var/lib/cloud/data/instance-id" || cat "$WAITCOND_ROOT/etc/machine-id"; } 2>/dev/null |
      tr -cd A-Za-z0-9
  )
  shift
  install_in "${WAITCOND_STATE_DIR:-$WAITCOND_ROOT/var/lib/waitcond-userdata}" || install_in "$(mktemp -d)" || exit
  exec /bin/sh "$waitcond_dir/agent" "$@"
}
