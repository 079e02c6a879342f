// The PowerShell wrapper, in what Windows PowerShell 5.1 has. It must stay under 4 KB, so its names are short and its
// reasons are given here, not in it.
import { unusable, WRAPPER_MARK, type Plan, type Wrapping } from "../wrapping.js";

const STATE_FOLDER = "waitcond-userdata";
const LOG_TAIL_BYTES = 16_000;
const REQUEST_LIMIT_SECONDS = 20;
const TRY_LIMIT = 140;
const PAUSE_LIMIT_SECONDS = 30;
const START_REASON = "started";
const DONE_REASON = "The script is done";
const EXIT_REASON = "The script exited with code";
const REBOOT_REASON = "rebooting, after exit code";

/** Progress holds the script up while it is retried, and the script may be what brings the network up. */
const PROGRESS_TRY_LIMIT = 3;

const DATA_DEPTH_LIMIT = 20;

/**
 * The wrapper is all ASCII, because 5.1 reads a file without a byte-order mark in the local code page and a mark would
 * hide `#ps1_sysnative`. Also escaped: what would end a here-string, and the tags that EC2's agents look for.
 */
const UNSAFE_IN_HERE_STRING = /[^\t\n -$&-~]+|(?<=')@|<(?=\/?(?:powershell|script|persist))/gi;

const quoteScript = (text: string) =>
  `[Uri]::UnescapeDataString(@'\n${text.replace(UNSAFE_IN_HERE_STRING, encodeURIComponent)}\n'@)`;

const quoteLine = (text: string) => `'${text.replace(/[^!-~]+/g, encodeURIComponent).replaceAll("'", "''")}'`;

/**
 * Trusts the CA for these requests alone, without touching the machine's store. It is C# because a script block cannot
 * run on the thread that checks certificates. A fault in the chain (4) is the only one that gets a second look: with an
 * unknown root allowed (16) the chain must be valid, and hold one of the CA's certificates byte for byte.
 */
function privateCa(certificates: readonly string[]): string {
  return `$k=Add-Type -PassThru -IgnoreWarnings -WarningAction 0 'using System;using System.Security.Cryptography.X509Certificates;
public class WaitcondCa{public string[] A;
public bool V(object s,X509Certificate c,X509Chain h,System.Net.Security.SslPolicyErrors e){
if((int)e!=4)return e==0;
var n=new X509Chain();var p=n.ChainPolicy;p.RevocationMode=0;p.VerificationFlags=(X509VerificationFlags)16;
foreach(var a in A)p.ExtraStore.Add(new X509Certificate2(Convert.FromBase64String(a)));
foreach(var x in h.ChainElements)p.ExtraStore.Add(x.Certificate);
if(n.Build(new X509Certificate2(c)))foreach(var x in n.ChainElements)if(Array.IndexOf(A,Convert.ToBase64String(x.Certificate.RawData))>=0)return true;
return false;}}'
$k=$k::new();$k.A=${certificates.map(quoteLine).join(",")}
`;
}

const USE_PRIVATE_CA =
  "$r.ServerCertificateValidationCallback=[Delegate]::CreateDelegate([Net.Security.RemoteCertificateValidationCallback],$k,'V')\n";

/**
 * The status and the id are in the query, so a failure is legible even when its data is too large. Only waitcond's own
 * answer counts as delivery: a proxy's 200 does not.
 */
function sender({ certificates, sendsHostName }: Wrapping): string {
  return `function send($q,$why,$max=${TRY_LIMIT},$log){
$b=ConvertTo-Json @{reason=$why;log=$log} -Compress
if($q-like'exit*'-and(Test-Path $d/data)){$b=$b.TrimEnd('}')+','+(gc $d/data -Raw).Substring(1)}
$b=[Text.Encoding]::UTF8.GetBytes($b)
for($n=1;;$n++){
try{
$r=[Net.WebRequest]::Create($u+'?'+$q${sendsHostName ? "+'&id='+[Uri]::EscapeDataString((gc $d/id))" : ""})
$r.Method='POST';$r.Timeout=${REQUEST_LIMIT_SECONDS}000;$r.AllowAutoRedirect=$false;$r.Headers['X-Auth-Token']=$t
${certificates.length > 0 ? USE_PRIVATE_CA : ""}$o=$r.GetRequestStream();$o.Write($b,0,$b.Length);$o.Close()
$a=$r.GetResponse()
}catch{$e=$_.Exception;$a=$e.InnerException.Response;$e=$e.GetBaseException().Message}
if($a){$c=[int]$a.StatusCode;$e="HTTP $c ";try{$e+=[IO.StreamReader]::new($a.GetResponseStream()).ReadToEnd()}catch{};$a.Close()
if($e-match'"outcome":'){return}
if($c-in300..499){$max=0}}
Write-Host "waitcond: $e"
if($n-ge$max){return}
Start-Sleep([Math]::Min($n,${PAUSE_LIMIT_SECONDS}))}}`;
}

/**
 * - cloudbase-init reads 1001 as "done, now reboot", and 1002 and 1003 as "run me again at the next boot".
 * - Windows logs event 1074 when a restart or shutdown is asked for.
 * - The script may have left transcripts of its own running. The pattern takes off a transcript's head and foot.
 */
const FINISH = String.raw`function finish($c,$e){
try{1..9|%{$null=Stop-Transcript -EA 1}}catch{}
$again=$c-in1002,1003
try{if($c-ne1001-and(Get-WinEvent -FilterHashtable @{LogName='System';Id=1074;StartTime=$at} -EA 1)){$again=1}}catch{}
if($again-and!$s.ok){send status=PROGRESS "${REBOOT_REASON} $c" ${PROGRESS_TRY_LIMIT}}
elseif($again-or$c-in0,1001){waitcond-done}
else{$l=("$(gc $d/log -Raw -Encoding UTF8)"-replace'^\*{22}[^\0]*?\*{22}|\*{22}(.*\n){3}\*{22}\s*$').Replace($t,'[token]').Trim()
send "exit_code=$c" "${EXIT_REASON} $c$($s.at)$e" -log $l.Substring([Math]::Max(0,$l.Length-${LOG_TAIL_BYTES}))}}`;

/**
 * - The module keeps the wrapper's names and the script's apart.
 * - The folder is the account's own, because every user can read and write under ProgramData.
 * - A security protocol of 0 leaves the choice to the system, which setting a flag would narrow.
 * - 5.1 turns a string from Get-Content into a JSON object, unless it is copied first.
 * - The script runs in this process, where its exit code is whole. `do` catches a stray `break`.
 * - The log is a transcript: in 5.1, redirecting errors would make any native command's stderr fatal to a script that
 *   sets `$ErrorActionPreference = 'Stop'`.
 */
function wrapInPowerShell(script: string, wrapping: Wrapping): string {
  const { endpoint, token, certificates, sendsHostName, stateKey } = wrapping;
  const keepHostName = `if(!(gc $d/id -EA 0)){[Net.Dns]::GetHostName()>$d/id}\n`;
  return `#ps1_sysnative
${WRAPPER_MARK}
$waitcond=New-Module{
$t=${quoteLine(token)}
$u=${quoteLine(endpoint)}
$d=$env:WAITCOND_STATE_DIR
if(!$d){$d=[Environment]::GetFolderPath('LocalApplicationData','Create')+'/${STATE_FOLDER}'}
$d="$(ni $d/${stateKey} -Type Directory -Force)"
$at=Get-Date;$s=@{}
${sendsHostName ? keepHostName : ""}${certificates.length > 0 ? privateCa(certificates) : ""}$m=[Net.ServicePointManager];if([int]$m::SecurityProtocol){$m::SecurityProtocol=$m::SecurityProtocol-bor[Net.SecurityProtocolType]::Tls12}
${sender(wrapping)}
function waitcond-stage{$s.at=" during ""$args""";send status=PROGRESS "$args" 1}
function waitcond-data($v){if(!$PSBoundParameters.Count){$v=$($input)};if($v-is[string]){$v="$v"}
ConvertTo-Json @{data=$v} -Depth ${DATA_DEPTH_LIMIT} -Compress >$d/data}
function waitcond-done{$s.ok=1;send exit_code=0 '${DONE_REASON}'}
${FINISH}
Export-ModuleMember waitcond-*
send status=PROGRESS ${START_REASON} ${PROGRESS_TRY_LIMIT}
$null=Start-Transcript $d/log
}
$global:LASTEXITCODE=0
try{
$f=&$waitcond{"$d/script.ps1"}
[IO.File]::WriteAllText($f,${quoteScript(script)},[Text.Encoding]::UTF8)
do{&$f|Out-Default}while(0)
$c=$global:LASTEXITCODE;$e=''
}catch{$c=1;$e=": $_";$_|Out-Default}
&$waitcond{finish @args} $c $e
exit $c
`;
}

/** The wrapper shares the script's process. One of these would end both, and the other would hide a failure from it. */
const HIDDEN_EXIT = /\.SetShouldExit\(|Environment\]::Exit\(/i;

export function planPowerShell(script: string): Plan {
  const index = script.split("\n").findIndex((line) => !line.trimStart().startsWith("#") && HIDDEN_EXIT.test(line));
  if (index !== -1) {
    const detail = `Line ${index + 1} calls SetShouldExit or [Environment]::Exit, whose code the wrapper cannot see.`;
    throw unusable("hidden_exit", detail, "Use exit N instead.");
  }
  return {
    kind: "powershell",
    format: "powershell",
    warnings: [],
    render: (wrapping) => wrapInPowerShell(script, wrapping),
  };
}
