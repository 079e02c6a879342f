#!/bin/sh
# The agent for Ignition, which gives no verdict of its own after the boot. Success means that the boot has finished,
# and that no unit which the config enables has failed. Its commands:
#
#   start   Runs from a unit, early in every boot.
#   watch   Follows systemd and reports.
#   beat    Tells the server that the machine is alive, and what it prints.
#   stop    Holds a shutdown up for `watch`.

. guest/sh/lib/start.sh
. guest/sh/lib/send.sh
. guest/sh/lib/mask.sh
. guest/sh/lib/report.sh
. guest/sh/lib/beat.sh
. guest/sh/lib/keep-output.sh
. guest/sh/ready.sh
. guest/sh/lib/shutdown.sh
. guest/sh/lib/get.sh
. guest/sh/lib/helpers.sh

# The unit that runs `start` does so at every boot anyway.
forget_resume() { :; }

print_log() {
  for unit in $failed; do
    systemctl status --no-pager --lines=0 -- "$unit"
    journalctl --no-pager --boot --lines=100 --unit="$unit"
  done
}

# The preset file also names the units of the configs that this one fetched. A template stands for its instances.
list_units() {
  { printf '%s\n' "$units"; sed -n 's/^enable \([^ ]*\).*/\1/p' "$root/etc/systemd/system-preset/20-ignition.preset"; } \
    2>/dev/null | tr ' ' '\n' | sed '/^waitcond-/d; s/@\./@*./' | sort -u
}

# units_in STATE: prints the enabled units whose properties match.
units_in() {
  for unit in $(list_units); do
    systemctl show -p Id,LoadState,ActiveState,SubState,NRestarts -- "$unit" | awk -v state="$1" '
      BEGIN { RS = "" }
      $0 ~ state && match($0, /Id=[^\n]*/) { print substr($0, RSTART + 3, RLENGTH - 3) }'
  done
}

# A unit that needs a failed one never starts, and is not failed itself.
list_failed_needs() {
  for unit in $(units_in ActiveState=inactive); do
    for needed in $(systemctl show -p Requires,Requisite,BindsTo --value -- "$unit"); do
      if systemctl is-failed --quiet -- "$needed"; then echo "$needed"; fi
    done
  done
}

# report_failures [UNITS]. What fails during a shutdown was stopped by it.
report_failures() {
  failed="$(units_in 'ActiveState=failed|LoadState=(bad-setting|error)') $1"
  # shellcheck disable=SC2086
  set -- $failed
  if [ $# = 0 ] || [ "$(shutdown_state)" = reboot ]; then return; fi
  keep_id
  fail "A unit failed: $*"
  exit
}

list_restarted() { units_in 'SubState=auto-restart|NRestarts=[1-9]'; }

# A service that keeps crashing is running after each restart, so one that has restarted must then stay up.
# shellcheck disable=SC2086
check_restarts() {
  failed=$(list_restarted)
  [ -n "$failed" ] || return 0
  before=$(systemctl show -p NRestarts,SubState -- $failed)
  sleep 15
  case $before in *auto-restart*) return 1 ;; esac
  [ "$before" = "$(systemctl show -p NRestarts,SubState -- $failed)" ]
}

# Ignition sets the host name before the boot. Where it has not, the network may, until the boot has finished.
has_host_name() { ! uname -n | grep -Eqx 'localhost.*|fedora|linux|\(none\)'; }

watch() {
  # Units' names are split into words, and may hold a star.
  set -f
  while is_booting && [ ! -e stopping ]; do
    if has_host_name; then keep_id; fi
    if has_id && [ ! -s stage ]; then announce booting; fi
    report_failures
    sleep 3
  done
  # A shutdown ends the boot too, but leaves it with no time of finishing.
  has_finished=$(systemctl show -p FinishTimestampMonotonic --value | grep '[1-9]')
  # A service that cannot start takes a moment to die.
  if is_rebooting $((reboot_delay + 3)); then
    announce rebooting
    exit
  fi
  keep_id
  if [ -e result ]; then deliver; fi
  ready_by=$(($(now) + ready_timeout))
  restarted=$(list_restarted | head -n 1)
  [ -z "$restarted" ] || await "$restarted staying up" check_restarts || exit
  report_failures "$(units_in LoadState=not-found; list_failed_needs)"
  if systemctl is-system-running | grep -qx maintenance; then
    fail 'The boot ended in emergency mode'
  elif [ -z "$has_finished" ]; then
    fail 'A power-off cut the boot short'
  else
    [ -e sent ] || succeed 'The boot has finished'
  fi
}

start() {
  install_helpers
  # A later boot of a machine that has reported does nothing.
  if [ -e sent ] && [ ! -e result ]; then : >retired; fi
  [ ! -e retired ] || exit 0
  rm -f stopping own_stage stage
  prepare_reports
  start_beats ''
  start_watch_unit
}

# Copies this boot's journal for the beats, without the kernel's lines.
follow_journal() {
  rm -f journal
  mkfifo journal
  keep_output <journal &
  journalctl --boot --follow --no-tail --quiet --no-hostname _TRANSPORT=stdout _TRANSPORT=journal _TRANSPORT=syslog >journal &
  # shellcheck disable=SC2064
  trap "kill $!" EXIT
}

case $1 in
  start) start ;;
  watch) watch ;;
  beat)
    if has_live_logs; then follow_journal; fi
    keep_beating
    ;;
  stop) hold_shutdown ;;
  *)
    if has_host_name; then keep_id; fi
    run_helper "$@"
    ;;
esac
