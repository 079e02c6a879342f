// The POSIX sh wrapper. It must stay under 4 KB, so its names are short and its reasons are given here, not in it.
import { shellQuote } from "../text/shell-quote.js";
import {
  DONE_REASON,
  EXIT_REASON,
  LOG_TAIL_BYTES,
  PAUSE_LIMIT_SECONDS,
  REBOOT_REASON,
  REQUEST_LIMIT_SECONDS,
  START_REASON,
  STATE_FOLDER,
  TRY_LIMIT,
  WRAPPER_MARK,
  type Wrapping,
} from "./wrapping.js";

/**
 * Once the script has ended, its output is passed on until the pipes close. If a daemon keeps them open, that stops
 * after the first round that brings little. A backlog behind a slow console brings more, and gets further rounds.
 */
const DRAIN = { roundSeconds: 2, roundLimit: 8, littleBytes: 4000 };

/** The tail is masked before it is cut, since a token without its head cannot be found. */
const MASKED_TAIL_BYTES = 4 * LOG_TAIL_BYTES;

/** Options that can come from the caller or from SHELLOPTS, and would show the token or change what the lines do. */
const RESET_OPTIONS = "set +aCefvx";

/** The reporter is written from a here-document, which a line break in a value could end. */
const quoteLine = (text: string) => shellQuote(text.replace(/[^!-~]+/g, encodeURIComponent));

const asPem = (base64: string) =>
  `-----BEGIN CERTIFICATE-----\n${base64.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;

/**
 * Posts the file $b to $u, and prints the answer's head and body. The client is chosen at each try, as the script may
 * install one. busybox checks certificates only by calling openssl, and only since it passes `-verify_return_error`;
 * otherwise it would trust anyone, so it is not used.
 */
function post({ endpoint, certificates }: Wrapping): string {
  const withCa = (text: string) => (certificates.length > 0 ? text : "");
  const smallWget = 'wget -qO- --post-file $b "$@"';
  const busybox = `busybox timeout ${REQUEST_LIMIT_SECONDS} busybox ${smallWget}`;
  const otherwise = /^https:/i.test(endpoint)
    ? `elif has openssl&&grep -qs verify_return_error "$(command -v busybox)";then ${withCa("SSL_CERT_FILE=ca ")}${busybox}
else echo no client: install curl or GNU wget`
    : `elif has busybox;then ${busybox}
elif has wget;then ${smallWget}
else echo no client: install curl or wget`;
  return `post(){
set -- --header "X-Auth-Token: $t" "$u"
if has curl;then curl -qgisSm${REQUEST_LIMIT_SECONDS} ${withCa("--cacert ca ")}--data-binary @$b "$@"
elif wget -V >/dev/null 2>&1;then wget -nv -SO- -t1 -T${REQUEST_LIMIT_SECONDS} --max-redirect=0 ${withCa("--ca-certificate=ca ")}--post-file=$b "$@"
${otherwise};fi
}`;
}

/**
 * The program behind waitcond-stage, -data, -done and -exit. It alone holds the token, and it needs nothing but its own
 * folder, so it can be called from any language and after a reboot.
 *
 * - The status is in the query, so a failure is legible even when a full disk leaves the body empty.
 * - Only waitcond's own answer counts as delivery: a proxy's 200 does not.
 * - Progress is retried in the background until a newer signal is sent, as the script may be what brings the network up.
 * - It always exits 0, so that a deleted handle cannot stop a script that runs under `set -e`.
 * - The reason quotes none of the output, which keys with the role `read` may not see.
 */
function reporter(wrapping: Wrapping): string {
  return `#!/bin/sh
${RESET_OPTIONS}
cd "\${0%/*}"||exit
t=${quoteLine(wrapping.token)}
u=${quoteLine(wrapping.endpoint)}
b=body$$
has(){ command -v "$1" >/dev/null;}
enc(){ od -An -v -tx1|tr -d ' '|sed 's/../%&/g'|tr -d '\\n';}
end(){ rm -f $b;exit 0;}
${post(wrapping)}
try(){
r=$(post 2>&1)
case $r in *'"outcome":'*)end;esac
printf '%s\\n' "$r"|sed '/^ *[A-Z][a-z-][A-Za-z-]*: /d;/../!d;s/^/waitcond: /' >&2
case $r in *HTTP/1.?\\ [34]*|*HTTP/[23]\\ [34]*|no\\ c*)end;esac
}
retry(){
n=1
while [ $n -lt ${TRY_LIMIT} ];do sleep $((n<${PAUSE_LIMIT_SECONDS}?n:${PAUSE_LIMIT_SECONDS}));"$@"||end;try;n=$((n+1));done
end
}
send(){ u="$u?$1${wrapping.sendsHostName ? "&id=$(enc <id)" : ""}";echo $$ >last;try;}
why(){ printf reason=;printf %s "$1"|enc;}
data(){ [ -e data ]&&printf '&data='&&enc <data;}
progress(){ why "$1" >$b;send status=PROGRESS;retry grep -qx $$ last >/dev/null 2>&1 & exit 0;}
succeed(){
if [ -e json ];then printf '{"data":%s}' "$(cat data)";else data;fi >$b
send 'exit_code=0&reason=${DONE_REASON.replaceAll(" ", "+")}';retry :
}
case \${0##*-} in
stage)printf ' during "%s"' "$*" >stage;progress "$*";;
data)rm -f json;[ "$1" = --json ]&&shift&&: >json
if [ $# = 0 ];then cat;else printf %s "$*";fi >data;end;;
done): >ok;succeed;;
start)rm -f ok;: >stage;progress ${START_REASON};;
esac
if systemctl is-system-running 2>&1|grep -qx stopping||runlevel 2>&1|grep -q ' [06]$';then
[ -e ok ]&&succeed
progress "${REBOOT_REASON} $1"
fi
[ "$1" = 0 ]&&succeed
{ why "${EXIT_REASON} $1$(cat stage)";printf '&log='
tail -c ${MASKED_TAIL_BYTES} log|sed "s/$t/[token]/g"|tail -c ${LOG_TAIL_BYTES}|enc;data;} >$b
send "exit_code=$1";retry :
`;
}

/**
 * - The script is written from quotes, not from a here-document, in which dash drops a byte from a line that begins like
 *   the delimiter and goes on outside ASCII. A script that was not written whole is never run.
 * - It runs in the background so that a signal to the wrapper can be passed on at once. That makes it ignore INT and
 *   QUIT, which GNU env can undo. Its exit code also goes through a file, because bash's `wait` loses it when a signal
 *   comes just as the script ends.
 * - Its output goes through pipes, since `>/dev/stderr` would empty a file. When a daemon keeps them open, `cat` takes
 *   over from `tee`: the daemon is not killed by SIGPIPE, and whoever reads the wrapper's output sees it end.
 * - `tee` ignores signals, since the script would block on a pipe that nobody empties.
 * - The last line sets the exit code without exiting, for the sake of any later `runcmd` entry.
 */
export function wrapInSh(wrapping: Wrapping): string {
  const { script, certificates, sendsHostName, stateKey } = wrapping;
  const keepHostName = `[ -s "$d/id" ]||printf %s "$(hostname 2>/dev/null||uname -n)" >"$d/id"\n`;
  const keepCa = `printf %s ${shellQuote(certificates.map(asPem).join(""))} >"$d/ca"\n`;
  return `#!/bin/sh
${WRAPPER_MARK}
${RESET_OPTIONS}
d=\${WAITCOND_STATE_DIR:-/var/lib/${STATE_FOLDER}}/${stateKey}
if ! mkdir -p "$d"||! chmod 700 "$d";then d=$(mktemp -d)||exit;fi
w=$d/waitcond
cat >"$w-exit" <<'END'
${reporter(wrapping)}END
${sendsHostName ? keepHostName : ""}${certificates.length > 0 ? keepCa : ""}# shellcheck disable=all
printf %s ${shellQuote(script)} >"$w-script"||rm "$w-script"
(cd "$d"||exit;chmod 700 waitcond-*;rm -f 1 2 pid code;mkfifo 1 2;: >log
for n in start stage data 'done';do ln -sf waitcond-exit waitcond-$n;done)
trap '"$w-exit" 143;exit 143' HUP INT TERM
"$w-start"
n='env --default-signal=INT,QUIT';$n true 2>/dev/null||n=
(trap : HUP INT TERM
PATH=$PATH:$d $n sh -c "echo \\$\\$ >\\"\\$0/pid\\";exec \\"\\$@\\"" "$d" "$w-script" "$@"
n=$?;echo $n >"$d/code";exit $n) >"$d/1" 2>"$d/2" & p=$!
trap '' HUP INT TERM PIPE
exec 4<"$d/1" 5<"$d/2"
tee -a "$d/log" <&4 & o=$!
tee -a "$d/log" <&5 >&2 & e=$!
trap 'k=1;kill "$(cat "$d/pid")" 2>/dev/null' HUP INT TERM
k=1;while [ $k = 1 ];do k=0;wait $p;c=$?;done
[ -s "$d/code" ]&&c=$(cat "$d/code")
trap - HUP INT TERM PIPE
(while n=$(wc -c <"$d/log");sleep ${DRAIN.roundSeconds};[ $((k+=1)) -lt ${DRAIN.roundLimit} ]&&[ $(($(wc -c <"$d/log")-n)) -gt ${DRAIN.littleBytes} ];do :;done
kill -9 $o $e) >/dev/null 2>&1 & k=$!
wait $o $e 2>/dev/null;kill $k 2>/dev/null
cat <&4 >>"$d/log" 2>&1 &
cat <&5 >>"$d/log" 2>&1 &
exec 4<&- 5<&-
"$w-exit" "$c"
(exit "$c")
`;
}
