# shellcheck shell=sh
# Runs the user's script as it would have run alone, and keeps a copy of its output in the file `log`.

script_has() { grep -Eq "$1" script; }

# Prints shell code that makes the helpers work whatever PATH is. A helper whose path the script asks for is left out.
define_helpers() {
  for name in $HELPERS; do
    script_has "(-[vpP]|which) +waitcond-$name" && continue
    call="/bin/sh $(quote "$dir/agent") $name"
    case $1 in
      function) printf 'waitcond-%s() { %s "$@"; }\n' "$name" "$call" ;;
      alias) printf 'alias waitcond-%s=%s\n' "$name" "$(quote "$call")" ;;
    esac
  done
}

# Becomes the script. Its interpreter is named, and not left to the kernel, so that a noexec mount does not stop it.
exec_script() {
  set -- "$dir/script" "$@"
  loses_helpers=
  if [ -z "$has_system_helpers" ] && script_has waitcond-; then
    if script_has PATH= || [ ! -x "$dir.bin/waitcond-stage" ]; then loses_helpers=yes; fi
  fi
  case "/$interpreter $interpreter_argument " in
    */bash\ * | */env*\ bash\ *)
      {
        # Errors inside functions are watched too, unless the script or a file that it reads may trap them itself.
        script_has 'trap.*[Ee][Rr][Rr]|ERR$|(^|[;&|({]|then|else|do)[[:space:]]*(source|\.) +([^/ ]|/[^e])' ||
          echo 'set -E'
        [ -z "$loses_helpers" ] || define_helpers function
      } >additions
      export BASH_ENV="${BASH_ENV:-$dir/prelude}"
      ;;
    */sh\ * | */dash\ * | */ash\ * | */env\ sh\ *)
      # shellcheck disable=SC2016
      [ -z "$loses_helpers" ] || set -- -c "$(define_helpers alias; echo '. "$0"')" "$@"
      ;;
  esac
  [ -z "$interpreter_argument" ] || set -- "$interpreter_argument" "$@"
  set -- "$interpreter" "$@"
  # A background job ignores INT and QUIT, which GNU env can undo.
  if env --default-signal=INT true 2>/dev/null; then set -- env --default-signal=INT,QUIT "$@"; fi
  cd "$first_dir" || cd /
  # shellcheck disable=SC2016
  PATH=$dir.bin:$PATH sh -c 'echo $$ >"$0/pid"; exec "$@"' "$dir" "$@"
}

# Output is passed on until the pipes close. If a daemon keeps them open, that stops after the first two seconds that
# bring little. A backlog behind a slow console brings more, and gets up to 16 s.
drain_output() {
  (
    for _ in 1 2 3 4 5 6 7 8; do
      size=$(input_size <log)
      sleep 2
      [ $(($(input_size <log) - size)) -gt 4000 ] || break
    done
    kill -9 "$@"
  ) >/dev/null 2>&1 &
  timer=$!
  wait "$@" 2>/dev/null
  kill $timer 2>/dev/null
  wait "$keeper"
  # cat takes over, so that a daemon is not killed by SIGPIPE, and whoever reads the wrapper's output sees it end.
  (cat <&4 & exec cat <&5) 2>/dev/null | keep_output &
  exec 4<&- 5<&-
}

# Prints what the script adds to a file of its own, until the script has ended. $1 is how much of it is older.
follow_file() {
  while [ -e script ]; do
    [ -e ended ] || sleep 1
    [ ! -e ended ] || set -- "$1" last
    size=$(input_size <"$output_file") || size=0
    tail -c +$(($1 > size ? 1 : $1 + 1)) "$output_file" | head -c $(($1 > size ? size : size - $1))
    [ -z "$2" ] || return
    set -- "$size"
  done
} 2>/dev/null

# Sets `code`, which is also in the file `ended` from the moment that the script ends.
run_script() {
  # The output goes through pipes, since `>/dev/stderr` would empty a file.
  rm -f out err copy pid errors
  mkfifo out err copy
  older=0
  if [ -n "$appends_output" ] && [ -r "$output_file" ]; then older=$(input_size <"$output_file"); fi
  # The script runs in the background, so that a signal to the wrapper can be passed on at once.
  (
    trap : HUP INT TERM
    exec_script "$@"
    code=$?
    rm -f "$dir/reserve"
    echo $code >"$dir/ended"
    exit $code
  ) >out 2>err &
  job=$!
  # tee ignores signals, since the script would block on a pipe that nobody empties.
  trap '' HUP INT TERM PIPE
  keep_output <copy &
  keeper=$!
  # Each copier holds the pipe open from its start, so that it does not end with the first of them.
  exec 4<out 5<err 6>copy
  tee copy <&4 &
  copiers=$!
  tee copy <&5 >&2 &
  copiers="$copiers $!"
  if [ -n "$output_file" ]; then
    follow_file "$older" >&6 &
    copiers="$copiers $!"
  fi
  exec 6>&-
  trap 'interrupted=yes; kill "$(cat pid)" 2>/dev/null' HUP INT TERM
  interrupted=yes
  while [ -n "$interrupted" ]; do
    interrupted=
    wait $job
    code=$?
  done
  # bash's `wait` loses the code when a signal comes just as the script ends.
  [ ! -s ended ] || code=$(cat ended)
  trap - HUP INT TERM PIPE
  # shellcheck disable=SC2086
  drain_output $copiers
}

# Prints the end of a success's reason. A failure that a function or subshell passes up is counted once.
describe_errors() {
  [ ! -s errors ] || awk '
    $4 == "script" && !($2 < depth && ($1 == line || $1 == caller)) {
      count++
      if (!seen[$1]++ && ++named <= 10) lines = lines (named > 1 ? ", " : "") $1
    }
    { line = $1; depth = $2; caller = $3 }
    END {
      if (count) printf ", but %d command%s failed on the way, on line%s %s%s", count, (count > 1 ? "s" : ""), \
        (named > 1 ? "s" : ""), lines, (named > 10 ? " and more" : "")
    }' errors
}
