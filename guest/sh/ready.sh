# shellcheck shell=sh
# Ready checks. Each check_ function is one attempt, which prints why it failed. To save room, this file goes to a
# machine only with settings that need it.

# Runs a command for the time that is left, from two seconds up to `longest`. A service that is starting may never
# answer its first request.
longest=15
bounded() {
  left=$((ready_by - $(now)))
  if has timeout; then timeout -s KILL $((left > longest ? longest : left > 2 ? left : 2)) "$@"; else "$@"; fi
}

# A command may do its own waiting.
check_cmd() (
  longest=$ready_timeout
  cd "$first_dir" || cd /
  bounded sh -c "$1"
)

check_tcp() {
  if has bash; then
    # shellcheck disable=SC2016
    bounded bash -c ': <"/dev/tcp/$0/$1"' "$1" "$2"
  elif has python3; then
    bounded python3 -c 'import socket,sys; socket.create_connection(sys.argv[1:])' "$1" "$2"
  else
    bounded nc -z "$1" "$2" || bounded busybox nc "$1" "$2" -e true
  fi
}

check_url() {
  if has curl; then
    bounded curl -gsS -o /dev/null -w 'HTTP %{http_code}\n' "$1" | tee /dev/stderr | grep -q '^HTTP 2'
  elif has_gnu_wget; then
    bounded wget -nv -O /dev/null -t 1 --max-redirect=0 "$1"
  else
    bounded busybox wget -q -O /dev/null "$1"
  fi
}

check_unit() {
  if has systemctl; then bounded systemctl status --no-pager -- "$1"; else bounded service "$1" status; fi
}

# await NAME CHECK...: repeats the check until it holds. If it never does, the machine has failed.
await() {
  awaited=$1
  shift
  announce "waiting for $awaited"
  until : >cause && "$@" </dev/null >>cause 2>&1; do
    # The next boot checks again.
    grep -qs reboot stopping && return 1
    if [ -e stopping ] || [ "$(now)" -gt "$ready_by" ]; then
      rm -f own_stage
      when="within $ready_timeout s"
      [ ! -e stopping ] || when='before the power went off'
      fail "The ready check $awaited did not hold $when"
      return 1
    fi
    sleep 1
  done
  rm -f cause
}
