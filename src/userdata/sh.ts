// The POSIX sh wrapper. It must stay under 4 KB, so its names are short and its reasons are given here, not in it.
import {
  LOG_TAIL_BYTES,
  PAUSE_LIMIT_SECONDS,
  REQUEST_LIMIT_SECONDS,
  STATE_FOLDER,
  TRY_LIMIT,
  type Job,
} from "./job.js";

/** How long output may go on arriving once the script has ended. Only a daemon or a slow console uses it up. */
const DRAIN_LIMIT_SECONDS = 3;

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The reporter is written from a here-document, which a line break in a value could end. */
const quoteLine = (text: string) => quote(text.replace(/[^!-~]+/g, encodeURIComponent));

const asPem = (base64: string) =>
  `-----BEGIN CERTIFICATE-----\n${base64.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;

/**
 * Posts the file $b to $u, and prints the answer's head and body. The client is chosen at each try, as the script may
 * install one. busybox checks certificates only by calling openssl, and only since it passes `-verify_return_error`;
 * otherwise it would trust anyone, so it is not used.
 */
function post({ endpoint, certificates }: Job): string {
  const withCa = (text: string) => (certificates.length > 0 ? text : "");
  const [busyboxFit, clients] = /^https:/i.test(endpoint)
    ? [`has openssl&&grep -qs verify_return_error "$(command -v busybox)"`, "curl or GNU wget"]
    : ["has busybox", "curl or wget"];
  return `post(){
set -- --header "X-Auth-Token: $t" "$u"
if has curl;then curl -qgisSm${REQUEST_LIMIT_SECONDS} ${withCa("--cacert ca ")}--data-binary @$b "$@"
elif wget -V >/dev/null 2>&1;then wget -nv -SO- -t1 -T${REQUEST_LIMIT_SECONDS} --max-redirect=0 ${withCa("--ca-certificate=ca ")}--post-file=$b "$@"
elif ${busyboxFit};then ${withCa("SSL_CERT_FILE=ca ")}busybox timeout ${REQUEST_LIMIT_SECONDS} busybox wget -qO- --post-file $b "$@"
else echo needs ${clients};fi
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
 */
function reporter(job: Job): string {
  return String.raw`#!/bin/sh
cd "${"$"}{0%/*}"||exit
t=${quoteLine(job.token)}
u=${quoteLine(job.endpoint)}
b=body$$
has(){ command -v "$1" >/dev/null;}
enc(){ od -An -v -tx1|tr -d ' '|sed 's/../%&/g'|tr -d '\n';}
end(){ rm -f $b;exit 0;}
${post(job)}
try(){
r=$(post 2>&1)
case $r in *'"outcome":'*)end;esac
printf '%s\n' "$r"|sed '/^ *[A-Z][A-Za-z-]*: /d;/../!d;s/^/waitcond: /' >&2
case $r in *HTTP/1.?\ [34]*|*HTTP/[23]\ [34]*)end;esac
}
retry(){
n=1
while [ $n -lt ${TRY_LIMIT} ];do sleep $((n<${PAUSE_LIMIT_SECONDS}?n:${PAUSE_LIMIT_SECONDS}));"$@"||end;try;n=$((n+1));done
end
}
newest(){ grep -qx $$ last;}
send(){
u=$u?$1${job.sendsHostName ? String.raw`\&id=$(enc <id)` : ""}
{ printf reason=;printf %s "$2"|enc;cat;} >$b
echo $$ >last
try
case $1 in s*)retry newest >/dev/null 2>&1 & exit 0;esac
retry :
}
case ${"$"}{0##*-} in
stage)printf %s "$*" >stage;send status=PROGRESS "$*" </dev/null;;
data){ printf '&data=';if [ $# = 0 ];then cat;else printf %s "$*";fi|enc;} >data;;
done): >ok;send exit_code=0 'The script is done' <data;;
*)c=$1
if systemctl is-system-running 2>&1|grep -qx stopping||runlevel 2>&1|grep -q ' [06]$';then
[ -e ok ]||send status=PROGRESS "Rebooting, after exit code $c" </dev/null
c=0
fi
[ "$c" = 0 ]&&send exit_code=0 'The script is done' <data
{ printf '&log=';sed "s/$t/[token]/g" log|tail -c ${LOG_TAIL_BYTES}|enc;cat data;}|send "exit_code=$c" "Exit code $c, at stage: $(cat stage)"
esac
`;
}

/**
 * - The script is written from quotes, not from a here-document, in which dash drops a byte from a line that begins like
 *   the delimiter and goes on outside ASCII. A script that was not written whole is never run.
 * - It runs in the background so that a signal to the wrapper can be passed on at once.
 * - Its output goes through pipes, since `>/dev/stderr` would empty a file. When a daemon keeps them open, `cat` takes
 *   over from `tee`: the daemon is not killed by SIGPIPE, and whoever reads the wrapper's output sees it end.
 * - The last line sets the exit code without exiting, for the sake of any later `runcmd` entry.
 */
export function wrapInSh(job: Job): string {
  const { script, certificates, sendsHostName, stateKey } = job;
  const keepHostName = `[ -s "$d/id" ]||printf %s "$(hostname 2>/dev/null||uname -n)" >"$d/id"\n`;
  const keepCa = `printf %s ${quote(certificates.map(asPem).join(""))} >"$d/ca"\n`;
  return `#!/bin/sh
set +aex
d=\${WAITCOND_STATE_DIR:-/var/lib/${STATE_FOLDER}}/${stateKey}
if ! mkdir -p "$d"||! chmod 700 "$d";then d=$(mktemp -d);fi
w=$d/waitcond
cat >"$w-exit" <<'END'
${reporter(job)}END
${sendsHostName ? keepHostName : ""}${certificates.length > 0 ? keepCa : ""}# shellcheck disable=all
printf %s ${quote(script)} >"$w-script"||rm "$w-script"
(cd "$d"||exit;chmod 700 waitcond-*;rm -f ok log 1 2;mkfifo 1 2;: >>data
for n in stage data 'done';do ln -sf waitcond-exit waitcond-$n;done)
"$w-stage" started
PATH=$PATH:$d "$w-script" "$@" >"$d/1" 2>"$d/2" & p=$!
exec 4<"$d/1" 5<"$d/2"
trap '' HUP INT TERM
tee -a "$d/log" <&4 & o=$!
tee -a "$d/log" <&5 >&2 & e=$!
trap 'k=1;kill $p 2>/dev/null' HUP INT TERM
k=1;while [ $k = 1 ];do k=0;wait $p;c=$?;done
(sleep ${DRAIN_LIMIT_SECONDS};kill -9 $o $e) >/dev/null 2>&1 & k=$!
wait $o $e 2>/dev/null;kill $k 2>/dev/null
cat <&4 >/dev/null 2>&1 &
cat <&5 >/dev/null 2>&1 &
trap - HUP INT TERM
"$w-exit" $c
(exit $c)
`;
}
