# shellcheck shell=bash
# Bash reads this before the script, as BASH_ENV. It notes each command that fails, and changes nothing else.
# The braces keep these lines out of a trace.
{
  unset BASH_ENV
  # A line of the file `errors` has the command's line, its depth, the line that called its function, and its file.
  # The last argument gives $_ its value back.
  # shellcheck disable=SC2064,SC2016
  trap '{ printf "%s %s %s %s\n%.0s" "$LINENO" "$((${#BASH_SOURCE[@]} + BASH_SUBSHELL))" "${BASH_LINENO[0]}" \
    "${BASH_SOURCE[0]##*/}" "$_" >>'"$(printf %q "${BASH_SOURCE[0]%/*}/errors")"' || :; } 2>/dev/null' ERR
  # shellcheck source=/dev/null
  . "${BASH_SOURCE[0]%/*}/additions"
} 2>/dev/null
