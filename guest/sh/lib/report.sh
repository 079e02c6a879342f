# shellcheck shell=sh
# What the server is told: stages, and one result. A result is on the disk until it has arrived, so a reboot keeps it.
# Each agent gives two functions: print_log prints what explains a failure, and forget_resume removes what would
# report in the next boot.
#
#   id            The host name, once the boot agent has set it. Nothing is sent earlier.
#   stage         The last stage. own_stage is the last that came from waitcond-stage.
#   data, json    What waitcond-data was given, and whether it is JSON.
#   masks         Texts that must not leave the machine in a log, as mask.sh reads them.
#   result, body  The query and the body of a result that has not arrived yet.
#   sent          The query of a result that has arrived, or was refused for good.

prepare_reports() {
  write_client_settings
  rm -f former_stage
  : >empty
  printf '%s\n' "$token" >>masks
  # Space that is given back for the result, in case the userdata fills the disk.
  awk 'BEGIN { while (n++ < 2048) printf "%127s\n", "" }' >reserve
}

keep_id() { [ -s id ] || printf %s "$(hostname 2>/dev/null || uname -n)" >id; }
has_id() { [ -z "$sends_id" ] || [ -s id ]; }

# Tries once, and goes on in the background until there is something newer to say. The userdata may be what brings
# the network up, so it must not wait.
announce() {
  printf %s "$1" >stage
  has_id || return 0
  # The server allows for a reboot until a stream is new to it, so it must have seen this one before.
  case $1 in rebooting*) flush_output ;; esac
  progress="status=PROGRESS&reason=$(percent_encode "$1")"
  send "$progress" && return
  (
    tries=0
    while pause && [ "$(cat stage)" = "$1" ] && ! send "$progress"; do :; done
  ) </dev/null >/dev/null 2>&1 &
}

# The tail is masked before it is cut to its size, since a secret without its head cannot be found.
mask_tail() { tail -c 64000 | mask | tail -c 16000; }

is_hurried=

# Sends the stored result until it has arrived. The status and the reason are in the query, so that they arrive even
# when a full disk leaves the body empty.
deliver() {
  result=${1:-$(cat result)}
  # A power cut or a full disk can leave the file empty, and the server would refuse a signal with no status.
  result=${result:-exit_code=1&reason=The+stored+result+was+lost}
  has_id || return 0
  : >stage
  tries=0
  until flush_output; send "$result" body; do
    # The next boot tries again, or the caller does.
    if grep -qs reboot stopping || [ -n "$is_hurried" ]; then return; fi
    # A machine that has given up must not look busy.
    pause || { rm -f beater; return; }
  done
  case $result:$refusal in
    # A revoked token and a deleted handle would refuse a failure too, and with "no client" none could be sent.
    *: | *:401* | *:410* | *:no*) ;;
    exit_code=0\&*)
      printf '%s\n' "$answer" >cause
      rm -f data
      fail "The server refused its success: $refusal"
      return
      ;;
  esac
  echo "$result" >sent
  rm -f result beater
  forget_resume
}

# conclude CODE REASON, with the body as its input.
conclude() {
  # A failure that has not arrived yet stands.
  if grep -qs '^exit_code=[^0]' result; then
    cat >/dev/null
    deliver
    return
  fi
  if ! cat >body && [ "$1" = 0 ] && [ -e data ]; then set -- 1 'The disk is too full to send the data'; fi
  set -- "exit_code=$1&reason=$(percent_encode "$(printf %s "$2" | head -c 1500)")"
  echo "$1" >result
  deliver "$1"
}

# fail REASON [CODE]. Keys with the role `read` see the reason, so an error's own text goes in the file `cause`.
fail() {
  if grep -qs '^exit_code=[^0]' sent; then return; fi
  rm -f reserve
  [ ! -s own_stage ] || set -- "$1 during \"$(cat own_stage)\"" "$2"
  {
    printf '{"log":'
    if [ "$logs" = none ]; then printf null; else { print_log; cat cause; } 2>/dev/null | mask_tail | json_string; fi
    # Data that could make the body too large is left out, since the log matters more.
    if [ -e data ] && [ "$(wc -c <data)" -lt 150000 ]; then printf ',"data":' && json_string <data; fi
    printf '}'
  } | conclude "${2:-1}" "$1"
}

# succeed REASON: waits for the ready checks first.
succeed() {
  if [ -e no_data ]; then
    fail "$(cat no_data)"
    return
  fi
  ready_by=$(($(now) + ready_timeout))
  ready_checks || return 0
  rm -f reserve
  {
    printf '{"data":'
    if [ ! -e data ]; then printf null; elif [ -e json ]; then cat data; else json_string <data; fi
    printf '}'
  } | conclude 0 "$1"
}
