# shellcheck shell=sh
# waitcond-get, which prints another handle's data once it is there.
#
#   former_stage  The stage to go back to, while one or more are waiting.
#   no_data       Why one got no answer. The machine can then no longer succeed.

# Sets `name`, `path`, `limit` and `seconds`. Fails if the arguments are wrong.
read_get_arguments() {
  name='' path='' limit=30m count=0
  while [ $# != 0 ]; do
    case $1 in
      --optional) ;;
      --field) [ -n "$2" ] && path="$path&field=$(percent_encode "$2")" && shift ;;
      --timeout) limit=$2 && [ -n "$2" ] && shift ;;
      --*=*) option=$1 && shift && set -- '' "${option%%=*}" "${option#*=}" "$@" ;;
      '' | -*) false ;;
      *) case $((count += 1)) in 1) name=$1 ;; 2) path="$path&id=$(percent_encode "$1")" ;; *) false ;; esac ;;
    esac || return
    shift
  done
  echo "$name $limit" | grep -Eqx '[[:alnum:]._:-]+ (0s?|([1-9][0-9]*[dhm])*([1-9][0-9]*s?)?)' &&
    seconds=$(($(echo "$limit" | sed 's/d/*86400+/g; s/h/*3600+/g; s/m/*60+/g; s/s//') + 0))
}

# Whether the last head in `answer` is waitcond's 200. A proxy's page has no request id, or is of another type.
is_value() {
  printf %s "$answer" | awk '
    { $0 = tolower($0) }
    /^ *http\// { is_ok = / 200/; has_id = has_type = 0 }
    /^ *x-request-id:/ { has_id = 1 }
    /^ *content-type: *(text.plain|application.json)/ { has_type = 1 }
    END { exit !(is_ok && has_id && has_type) }'
}

# Asks until the value is in its file. Otherwise it fails, and sets `why`.
fetch_value() {
  given_up_at=$(($(now) + seconds))
  # The first try does not wait, so that a value which is there already changes no stage.
  left=0
  while :; do
    : >value$$
    # A body that was cut short fails the client.
    answer=$(request $((left + 10)) "/data/$name?timeout=$left$path" value$$ 2>&1) && is_value && return
    if is_refused; then
      case $refusal$(cat value$$) in
        409*'was cancelled'*) why='it was cancelled' ;;
        409*) why='it failed' ;;
        404*) why='it has no such field' ;;
        403*) why="it is not in this handle's reads" ;;
        *) why="the server answered $refusal" ;;
      esac
      return 1
    fi
    why="the server could not be reached within $limit"
    case $answer in
      *' 503 '*problem+json* | *' 503 The wait'*) why="it did not succeed within $limit" ;;
      'no client'*) why=$answer ;;
    esac
    [ "$(now)" -lt $given_up_at ] || return
    if [ $left = 0 ] && [ ! -e sent ]; then
      [ -e former_stage ] || cat stage >former_stage
      announce "waiting for $name"
    else
      sleep 2
    fi
    left=$((given_up_at - $(now)))
    left=$((left > 25 ? 25 : left > 1 ? left : 1))
  done
} 2>/dev/null

get() {
  if read_get_arguments "$@"; then
    fetch_value && why='the disk is full' && add_mask value$$
    code=$?
    if [ -e former_stage ]; then
      stage=$(cat former_stage)
      rm -f former_stage
      [ -e sent ] || announce "${stage:-started}"
    fi
    [ $code != 0 ] || cat value$$
    rm -f value$$
    [ $code != 0 ] || exit 0
    # The stage that follows in the reason is this machine's, and must not read as the other's.
    why="waitcond-get got no data from $name ($why)"
    code=1
  else
    why='waitcond-get was given wrong arguments. It takes NAME [ID] [--field KEY] [--timeout 30m] [--optional]'
    code=2
  fi
  echo "$why" >&2
  case " $* " in *' --optional '*) exit $code ;; esac
  if [ ! -e retired ]; then
    echo "$why" >no_data
    # The script does not wait for a server that is down.
    is_hurried=yes
    fail "$why"
    is_hurried=
    if [ -e result ]; then (deliver) </dev/null >/dev/null 2>&1 & fi
  fi
  exit $code
}
