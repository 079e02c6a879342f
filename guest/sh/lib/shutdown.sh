# shellcheck shell=sh
# Whether the machine is going down, and how the agent outlasts that.

has_systemd() { [ -w "$root/run/systemd/system" ]; }

is_reboot_due() {
  grep -qs '^MODE=\(reboot\|kexec\)' "$root/run/systemd/shutdown/scheduled" &&
    [ $(($(sed -n 's/^USEC=\(.*\)......$/\1/p' "$root/run/systemd/shutdown/scheduled") - $(date +%s))) -le 300 ]
}

# Under a delay inhibitor, `reboot` returns with no job queued, and only logind knows of it.
is_shutdown_delayed() {
  busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
    PreparingForShutdown 2>/dev/null | grep -q true
}

# Prints `poweroff` or `reboot` when one is under way, `due` when one is about to be, and otherwise nothing.
# The signs are read in the order in which they appear, so that none is missed in between.
shutdown_state() {
  due=
  if is_reboot_due || is_shutdown_delayed; then due=due; fi
  # Up to version 245, systemd says `starting` and not `stopping` while the boot has jobs left.
  case $({ systemctl list-jobs; echo "<$(systemctl is-system-running)><$(runlevel)><$(cat stopping)>"; } 2>/dev/null) in
    *poweroff.target* | *halt.target* | *' 0>'* | *'<poweroff>') echo poweroff ;;
    *shutdown.target* | *'<stopping>'* | *' 6>'* | *'<reboot>') echo reboot ;;
    *) echo "$due" ;;
  esac
}

# is_rebooting SECONDS: waits until it is clear. A reboot may show only within SECONDS, and one that is due may yet
# be cancelled or turn out to be a power-off.
is_rebooting() {
  clear_by=$(($(now) + $1))
  while :; do
    case $(shutdown_state) in
      reboot) return 0 ;;
      poweroff) return 1 ;;
      due) clear_by=$(($(now) + 10)) ;;
    esac
    [ "$(now)" -lt $clear_by ] || return 1
    sleep 1
  done
}

# start_unit COMMAND [LINE]: starts one of the agent's commands as a unit that is stopped before cloud-init and the
# network are, so that it can report during a shutdown. It must not wait for them to start, which ignore-dependencies
# sees to. A restart would wait for them, so it is refused: needrestart asks for one in the middle of an upgrade, and
# cloud-init would then wait for itself.
start_unit() {
  has_systemd || return
  printf '%s\n' '[Unit]' 'Description=Report this boot to waitcond' 'IgnoreOnIsolate=yes' 'RefuseManualStop=yes' \
    'After=network-online.target cloud-final.service cloud-init-main.service' \
    '[Service]' "ExecStart=/bin/sh \"$dir/agent\" $1" "$2" 'TimeoutStopSec=90' \
    >"$root/run/systemd/system/waitcond-$key-$1.service"
  systemctl start --no-block --job-mode=ignore-dependencies "waitcond-$key-$1.service"
}

start_watch_unit() { start_unit watch "ExecStop=/bin/sh \"$dir/agent\" stop"; }

# The watcher's ExecStop. It tells the watcher, and holds the shutdown up while that has something to send.
hold_shutdown() {
  kill -0 "$MAINPID" 2>/dev/null || return 0
  state=$(shutdown_state)
  case $state in reboot | poweroff) echo "$state" >stopping ;; *) return 0 ;; esac
  held_until=$(($(now) + 80))
  while kill -0 "$MAINPID" 2>/dev/null && [ "$(now)" -lt $held_until ]; do sleep 1; done
}

is_booting() { systemctl is-system-running 2>/dev/null | grep -qx 'starting\|initializing'; }
