# shellcheck shell=sh
# Beats tell the server that the machine is alive, and carry what has been added to the file that `live_log` names.
# They come from a process of their own, `agent beat`, which prints nothing and which nothing waits for.
#
# An offset is a place in that file, so a retry or a second sender gives the same bytes for it.
#
#   beater   The id of the process that beats. Removing the file ends the beats.
#   stream   This boot's stream, and where in the file it begins.
#   streams  Those of all boots. Signals name the first, by which the server tells this machine from its replacement.
#   next     How much of that stream the server has.

live_log=log
every=10
own_id=

# A stream begins where the last one was acknowledged to end, so a reboot neither repeats output nor loses any.
begin_stream() {
  read -r _ origin <stream
  echo "$(od -An -N8 -tx1 /dev/urandom | tr -d ' ') ${1:-$((origin + $(cat next) + 0))}" | tee -a streams >stream
  : >next
} 2>/dev/null

# start_beats ORIGIN: where the stream begins, or empty. Without systemd, a session of its own keeps the process from a script's `kill 0`.
start_beats() {
  begin_stream "$1"
  : >>beater
  start_unit beat || ($(command -v setsid) /bin/sh "$dir/agent" beat </dev/null >/dev/null 2>&1 &)
}

# Prints the size of the file that is its input. busybox's wc would read it all.
input_size() {
  # shellcheck disable=SC2046
  set -- $(ls -Lln /dev/stdin)
  case $1 in -*) echo "$5" ;; *) echo 0 ;; esac
}

# Copies the output that the server lacks, after up to 2 KiB that it has, and sets `offset` and `overlap`. Of a flood,
# it takes the last 62 KiB.
take_output() {
  read -r _ origin <stream
  from=$((origin + $(cat next) + 0))
  size=$(input_size)
  # The file has been emptied or replaced.
  [ "$size" -ge $from ] || { begin_stream 0; from=0 origin=0; }
  from=$((size - from > 63488 ? size - 63488 : from))
  block=$((from > 1024 ? from / 1024 - 1 : 0))
  offset=$((from - origin)) overlap=$((from - block * 1024))
  [ "$size" = $from ] || dd bs=1024 skip=$block count=65 >taken$$
}

has_live_logs() { [ "$logs" = live ] || [ "$logs" = keep ]; }

# beat SECONDS [OFFSET]: with an offset, sends the output that was taken. Sets `every` if the server has answered.
beat() {
  read -r stream_id _ <stream
  if [ -n "$2" ] && [ -s taken$$ ]; then mask "$overlap" <taken$$; fi >output$$
  # Without body=log, a server that knows no beats would count output such as "error" as a failure.
  query="body=log&stream=$stream_id&offset=${2:-0}"
  [ "$logs" != keep ] || query=$query\&logs=keep
  own_id=${own_id:-$(id_parameter)}
  answer=$(request "$1" "/beat?$query$own_id" - output$$ 2>&1)
  rm -f output$$ ${2:+taken$$}
  # shellcheck disable=SC2046
  set -- "$2" $(printf %s "$answer" | sed -n 's/.*{"next":\([0-9]*\),"every":\([0-9.]*\)}.*/\1 \2/p')
  if [ -n "$3" ]; then
    # In one step, since the next boot goes on from here.
    echo "$2" >next$$ && mv next$$ next
    every=$3
  elif is_refused; then
    every=0
  else
    [ "${every%.*}" -lt 10 ] || every=10
    # A firewall that dislikes the output must not make the machine look dead.
    case $1:$answer in ?*:*HTTP/*\ 4[0-9][0-9]\ *) beat 3 ;; esac
  fi
  [ "$every" != 0 ] || rm -f beater
}

take_live_output() {
  offset=0
  ! has_live_logs || take_output <"$live_log"
}

# Sends what the beats have not, before a result or a reboot.
flush_output() {
  if [ -e beater ] && has_id; then
    take_live_output
    beat 3 $offset
  fi
} 2>/dev/null

# Sleeps for a second, or for the pace if that is less. Ends the process when the beats are over.
tick() {
  # A script may kill every `sleep`.
  case $every in 0.*) sleep "$every" ;; *) sleep 1 ;; esac || [ $? -gt 128 ] || exit
  read -r pid <beater && [ "$pid" = $$ ] || exit 0
}

# Userdata that reports for itself may reboot when no other part of the agent is left to announce it.
leave() {
  [ -n "$reports_itself" ] || exit 0
  if [ -e beater ] && has_id && [ "$(shutdown_state)" = reboot ] && ! grep -q ^rebooting stage; then
    flush_output
    request 3 "?status=PROGRESS&reason=rebooting$(id_parameter)" /dev/null empty >/dev/null
  fi
  exit 0
}

keep_beating() {
  exec 2>/dev/null
  [ -e beater ] || exit 0
  echo $$ >beater
  trap leave TERM
  offset=
  until has_id; do tick; done
  began=$(($(now) - 2))
  while :; do
    beat $((${every%.*} < 8 ? 5 : 8)) $offset
    [ -e beater ] || exit 0
    while [ "$(now)" -lt $((began + ${every%.*})) ]; do tick; done
    began=$(now)
    take_live_output
    # Output rests before it is masked, since `set -x` prints a secret just before waitcond-data gets it. At a quick
    # pace, there are beats without it meanwhile.
    rested=$(($(now) + 2))
    while tick && [ "$(now)" -lt $rested ]; do [ "${every%.*}" -gt 1 ] || beat 5; done
  done
}
