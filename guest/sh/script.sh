#!/bin/sh
# The agent for a script. Success means that the script exited with 0 and that, if it asked for a reboot, the machine
# is back. Its commands:
#
#   start   Runs the script and reports. This is the userdata's own process.
#   watch   Runs beside it under systemd, and reports when `start` cannot.
#   beat    Tells the server that the machine is alive, and what it prints.
#   stop    Holds a shutdown up for `watch`.
#   resume  Beats and reports in each later boot, if no result has arrived.

. guest/sh/lib/start.sh
. guest/sh/lib/send.sh
. guest/sh/lib/mask.sh
. guest/sh/lib/report.sh
. guest/sh/lib/beat.sh
. guest/sh/lib/keep-output.sh
. guest/sh/lib/shutdown.sh
. guest/sh/lib/get.sh
. guest/sh/lib/helpers.sh
. guest/sh/lib/run-script.sh

print_log() {
  tail -c 64000 log
  # The end of a file that the script sends its output to may not have been copied yet.
  [ ! -s "$output_file" ] || tail -c 64000 log | grep -qF -e "$(tail -n 1 "$output_file")" ||
    tail -c 64000 "$output_file"
}

unit=waitcond-$key.service
unit_file=$root/etc/systemd/system/$unit
unit_link=$root/etc/systemd/system/multi-user.target.wants/$unit
per_boot_file=$root/var/lib/cloud/scripts/per-boot/waitcond-$key

# This is done before the script runs, since a reboot can come with no warning.
arrange_resume() {
  if has_systemd; then
    printf '%s\n' '[Unit]' 'Description=Report to waitcond after a reboot' \
      '[Service]' "ExecStart=/bin/sh \"$dir/agent\" resume" >"$unit_file"
    mkdir -p "${unit_link%/*}" && ln -sf "$unit_file" "$unit_link"
  elif [ -w "${per_boot_file%/*}" ]; then
    printf '#!/bin/sh\n/bin/sh %s resume </dev/null >/dev/null 2>&1 &\n' "$(quote "$dir/agent")" >"$per_boot_file"
    chmod 700 "$per_boot_file"
  fi
}

forget_resume() { rm -f "$unit_link" "$unit_file" "$per_boot_file"; }

succeed_once() { [ -e sent ] || succeed "The script is done$(describe_errors)"; }

# announce_reboot CODE: the result has to wait.
announce_reboot() {
  [ -e sent ] && return
  if [ -n "$reports_itself" ]; then
    announce "rebooting, after exit code $1; the script reports for itself"
  elif [ -e "$unit_file" ] || [ -e "$per_boot_file" ]; then
    announce "rebooting, after exit code $1"
  else
    announce "rebooting, after exit code $1; with neither systemd nor cloud-init, waitcond-exit must report next"
  fi
}

report_exit() {
  state=$(shutdown_state)
  # A delayed shutdown may be a power-off, which shows when its delay is over. A scheduled one is left to `watch`.
  if [ "$1" = 0 ] && ! is_reboot_due; then
    state=
    if is_rebooting "$reboot_delay"; then state=reboot; fi
  fi
  case $1:$state:$reports_itself in
    0:reboot:* | 0:due:* | *:reboot:yes) announce_reboot "$1" ;;
    0:*) succeed_once ;;
    *:reboot:*) [ -e sent ] || fail "A reboot cut the script short, with exit code $1" "$1" ;;
    *) fail "The script exited with code $1" "$1" ;;
  esac
}

boot_id() { cat "$root/proc/sys/kernel/random/boot_id" 2>/dev/null; }

start() {
  echo $$ >wrapper
  boot_id >boot
  rm -f ended sent stopping own_stage cause no_data
  : >log
  prepare_reports
  keep_id
  has_system_helpers=
  if install_helpers; then has_system_helpers=yes; fi
  chmod 700 script
  trap 'fail "The wrapper was stopped before the script began" 143; exit 143' HUP INT TERM
  arrange_resume
  start_watch_unit
  start_beats 0
  announce started
  run_script "$@"
  report_exit "$code"
  exit "$code"
}

is_wrapper_running() { kill -0 "$(cat wrapper)" 2>/dev/null; }

watch() {
  # A script whose last line is `reboot` needs a moment to end.
  grace=10
  while is_wrapper_running && [ $grace -gt 0 ]; do
    if [ -e stopping ] && [ ! -e ended ]; then grace=$((grace - 1)); fi
    sleep 1
  done
  if [ -e ended ]; then
    finish_for_wrapper
  elif grep -qs reboot stopping; then
    [ -n "$reports_itself" ] || [ -e sent ] || fail 'A reboot cut the script short'
  elif [ -e stopping ]; then
    [ -e sent ] || fail 'A power-off cut the script short'
  else
    is_wrapper_running || fail 'The wrapper was killed while the script ran'
  fi
}

# The wrapper has gone, and the script had ended. What is left to do depends on how far the wrapper came.
finish_for_wrapper() {
  if [ -e result ]; then
    deliver
  elif [ -e sent ] || [ -n "$reports_itself" ]; then
    return
  elif [ "$(cat ended)" != 0 ]; then
    fail "The script exited with code $(cat ended)" "$(cat ended)"
  else
    is_rebooting 0 || succeed_once
  fi
}

# Some platforms run the userdata at every boot. That run then reports.
has_run_again() { [ -s boot ] && [ "$(cat boot)" = "$(boot_id)" ]; }

resume() {
  rm -f stopping former_stage
  has_run_again || { : >stage; start_beats ''; }
  while is_booting; do sleep 2; done
  has_run_again && return
  if [ -e ended ] || [ -e result ]; then
    finish_for_wrapper
  elif [ -z "$reports_itself" ]; then
    fail 'A reboot cut the script short'
  fi
}

case $1 in
  start) shift && start "$@" ;;
  watch) watch ;;
  beat) keep_beating ;;
  stop) hold_shutdown ;;
  resume) resume ;;
  *) run_helper "$@" ;;
esac
