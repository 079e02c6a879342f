#!/bin/sh
# The agent for cloud-init. Success means that cloud-init applied all of the userdata and ran to its end with no
# error, over however many boots. Its commands:
#
#   start   Runs as a boothook, early in every boot.
#   watch   Follows cloud-init's files and reports.
#   beat    Tells the server that the machine is alive, and what it prints.
#   stop    Holds a shutdown up for `watch`.

. guest/sh/lib/start.sh
. guest/sh/lib/send.sh
. guest/sh/lib/mask.sh
. guest/sh/lib/report.sh
. guest/sh/lib/beat.sh
. guest/sh/lib/shutdown.sh
. guest/sh/lib/get.sh
. guest/sh/lib/helpers.sh

run_dir=$root/run/cloud-init
[ -d "$run_dir" ] || run_dir=$root/var/run/cloud-init
log=$root/var/log/cloud-init.log
output_log=$root/var/log/cloud-init-output.log
BANNER="Cloud-init v.* running 'init"
# The first line that cloud-init logged for this instance.
since=$(cat since 2>/dev/null)
export since
live_log=$(cat output_path 2>/dev/null)

# The boothook runs at every boot anyway.
forget_resume() { :; }

# Prints the path of the file to which cloud-init sends what it and its commands print.
find_output() {
  output=$(sed -n "s/.*Redirecting .*stdout.* to [^/]*\(\/[^ ]*\).*/\1/p" "$log" 2>/dev/null | tail -n 1)
  echo "$root${output:-/var/log/cloud-init-output.log}"
}

# Prints where this boot's output begins. What lies before is from the machine that the image was made on.
find_first_output() {
  size=$(input_size <"$live_log")
  own=$(tail -c 60000 "$live_log" | awk "/$BANNER/ { own = 0 } { own += length + 1 } END { print own + 0 }")
  echo $((size > own ? size - own : 0))
} 2>/dev/null

# Prints this instance's output up to the first module that failed, since later ones can push the cause out of the tail.
print_log() {
  tail -c 1000000 "$(find_output)" | awk -v module="$(failed_module)" '
    /^Cloud-init v/ && index(ENVIRON["since"], $0) { count = is_cut = 0 }
    !is_cut && !/^ci-info: / { lines[++count] = $0 }
    module != "" && index($0, "Running module " module " ") { is_cut = 1 }
    END { for (n = 1; n <= count; n++) print lines[n] }'
}

failed_module() { finding failure | sed -n '1s/^module \([^ ]*\) failed.*/\1/p'; }

finding() { printf '%s\n' "$findings" | sed -n "s/^$1 //p"; }

# examine [OVER]: sets `findings`. Where the log is turned off, the warnings are still in the output.
examine() {
  set -- "$1" "$log"
  grep -qs "$BANNER" "$log" || set -- "$1" "$output_log"
  [ -r "$2" ] || set -- "$1" empty
  status_file=$run_dir/status.json
  [ -r "$status_file" ] || status_file=empty
  findings=$(awk -v ignore="$ignore" -v over="$1" -f verdict.awk "$2" "$status_file") ||
    findings='failure its files could not be read'
}

current_stage() { sed -n 's/^ *"stage": "\(.*\)".*/\1/p' "$run_dir/status.json" 2>/dev/null; }

# cloud-init sets the host name in its stage `init`.
has_passed_init() { [ -e "$run_dir/result.json" ] || current_stage | grep -q modules; }

# Takes the id when it is time, and sends a stage that has begun. A stage of the userdata's own is not replaced.
follow_stage() {
  stage=$(current_stage)
  if ! has_id && has_passed_init; then keep_id; fi
  if [ -z "$stage" ] || ! has_id || [ "$stage" = "$(cat last_stage)" ]; then return; fi
  echo "$stage" >last_stage
  rm -f own_stage
  announce "cloud-init ${stage#modules-}"
}

# A module that is seen twice is slow, and so worth naming in a timeout.
follow_module() {
  module=$(finding module)
  if [ -n "$module" ] && [ "$module" = "$last_module" ] && [ ! -e own_stage ] && [ ! -e former_stage ] &&
    ! grep -q "$module" stage; then
    announce "cloud-init ${stage#modules-}: $module"
  fi
  last_module=$module
}

# True when no cloud-init process is left, though a stage has not ended or the boot has.
is_gone() {
  [ -d "$root/proc/1" ] && [ -z "$(finding reboot)$(shutdown_state)" ] || return
  [ -n "$stage" ] || { has_systemd && ! is_booting; } || return
  ! cat "$root"/proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | grep -Eq 'cloud-init( --[a-z]+)* (--all-stages|init|modules)'
}

# Reports what has failed, if anything has. Nothing is sent before the id is known, unless this is the last chance.
report_failures() {
  [ -n "$(finding failure)" ] || return 1
  [ -z "$1" ] || keep_id
  has_id || return 1
  causes=$(finding cause)
  printf %s "$causes" >cause
  fail "cloud-init failed: $(finding failure | sed '$!s/$/;/' | tr '\n' ' ' | sed 's/ $//')"
  exit
}

# On a noexec mount cloud-init skips every script, and older releases do not even warn.
check_scripts_ran() {
  for script in "$root"/var/lib/cloud/instance/scripts/*; do
    if [ ! -x "$script" ] && [ -n "$(find "$script" -type f -perm -100 2>/dev/null)" ]; then
      fail "cloud-init failed: the script ${script##*/} could not be run"
      exit
    fi
  done
}

announce_reboot() {
  [ -e sent ] || announce rebooting
  exit
}

# Returns when cloud-init has written its result, has gone, or is being stopped.
follow_stages() {
  round=0 misses=0
  # cloud-init is stopped only after this unit, so a `reboot` at the end of runcmd leaves it time to finish.
  grace=15
  until [ -e "$run_dir/result.json" ] || [ $grace = 0 ] || [ $misses = 4 ]; do
    last=$stage
    follow_stage
    if [ "$stage" != "$last" ] || [ $((round % 5)) = 0 ]; then
      examine
      report_failures
      if [ -e result ] && has_id; then deliver; fi
      follow_module
      if is_gone; then misses=$((misses + 1)); else misses=0; fi
    fi
    if [ -e stopping ]; then
      examine
      # The module that reboots waits for its end, and no stage begins during a shutdown.
      if [ -n "$(finding reboot)" ] || [ -z "$stage" ]; then return; fi
      grace=$((grace - 1))
    fi
    round=$((round + 1))
    sleep 1
  done
}

# Waits for the reboot that power_state is to ask for, unless its condition says no. With no log, it may be to come.
awaits_power_state() {
  if [ -z "$(finding logged)" ] && grep -qs '^power_state:' "$root/var/lib/cloud/instance/cloud-config.txt"; then
    is_rebooting 60
    return
  fi
  given_up_at=$(($(now) + 600))
  while delay=$(finding reboot) && [ "${delay:-301}" -le 300 ] && [ "$(now)" -lt $given_up_at ]; do
    is_rebooting 2 && return
    examine over
  done
  return 1
}

watch() {
  # With no systemd, this is all the warning of a shutdown that there is.
  has_systemd || trap 'shutdown_state | grep . >stopping.new || exit; mv stopping.new stopping' TERM
  follow_stages
  follow_stage
  state=$(shutdown_state)
  examine over
  if [ "$state" = reboot ]; then report_failures; else report_failures last; fi
  if [ ! -e "$run_dir/result.json" ] || [ "$(finding logged)" != "$(finding ended)" ]; then
    if [ "$state" = reboot ] || [ -n "$(finding reboot)" ]; then announce_reboot; fi
    keep_id
    fail "cloud-init was stopped before its end${state:+ by a shutdown}"
    exit
  fi
  check_scripts_ran
  if [ -e result ]; then deliver; fi
  if [ -e sent ] || [ -e left_to_userdata ]; then exit; fi
  if awaits_power_state || is_rebooting "$reboot_delay"; then
    # Userdata that calls waitcond-done or waitcond-exit reports its own success after the reboot.
    [ -z "$reports_itself" ] || : >left_to_userdata
    announce_reboot
  fi
  remark=$(finding remark)
  succeed "cloud-init is done${remark:+, but $remark}"
}

start() {
  install_helpers
  # A later boot of a machine that has reported does nothing.
  if [ -e sent ] && [ ! -e result ]; then : >retired; fi
  if [ -e retired ] || ! mkdir "$run_dir/waitcond-$key"; then exit 0; fi
  rm -f stopping own_stage
  : >last_stage
  : >stage
  prepare_reports
  [ -e since ] || grep -hs "$BANNER" "$output_log" "$log" | tail -n 1 >since
  live_log=$(find_output)
  echo "$live_log" >output_path
  start_beats "$([ -e stream ] || find_first_output)"
  # cloud-init waits for a boothook's output to end.
  start_watch_unit || (trap '' HUP && /bin/sh "$dir/agent" watch </dev/null >>watch.log 2>&1 &)
}

case $1 in
  start) start ;;
  watch) watch ;;
  beat) keep_beating ;;
  stop) hold_shutdown ;;
  *)
    # cloud-init's own stage goes first, or it would replace the one that the userdata names. A mask cannot wait.
    [ -e retired ] || [ "$1" = data ] || follow_stage
    run_helper "$@"
    ;;
esac
