// The PowerShell wrapper, in what Windows PowerShell 5.1 has. It must stay under 4 KB, so its names are short and its
// reasons are given here, not in it.
import {
  LOG_TAIL_BYTES,
  PAUSE_LIMIT_SECONDS,
  REQUEST_LIMIT_SECONDS,
  STATE_FOLDER,
  TRY_LIMIT,
  type Job,
} from "./job.js";

/** Progress holds the script up while it is retried, and the script may be what brings the network up. */
const START_TRY_LIMIT = 3;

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
 * run on the thread that checks certificates. An unknown root (4) is the only error that is looked at again: the chain
 * must then be valid, and end in a certificate that is the CA's byte for byte.
 */
function privateCa(certificates: readonly string[]): string {
  return `$k=Add-Type -PassThru -IgnoreWarnings -WarningAction 0 'using System;using System.Security.Cryptography.X509Certificates;public class WaitcondCa{public string[] A;public bool V(object s,X509Certificate c,X509Chain h,System.Net.Security.SslPolicyErrors e){if((int)e!=4)return e==0;var n=new X509Chain();var p=n.ChainPolicy;p.RevocationMode=0;p.VerificationFlags=(X509VerificationFlags)16;foreach(var a in A)p.ExtraStore.Add(new X509Certificate2(Convert.FromBase64String(a)));foreach(var x in h.ChainElements)p.ExtraStore.Add(x.Certificate);return n.Build((X509Certificate2)c)&&Array.IndexOf(A,Convert.ToBase64String(n.ChainElements[n.ChainElements.Count-1].Certificate.RawData))>=0;}}'
$k=$k::new();$k.A=${certificates.map(quoteLine).join(",")}
`;
}

const USE_PRIVATE_CA =
  "$r.ServerCertificateValidationCallback=[Delegate]::CreateDelegate([Net.Security.RemoteCertificateValidationCallback],$k,'V')\n";

/**
 * - The module keeps the wrapper's variables and the script's apart.
 * - The script runs in this process, where its exit code is whole. `do` catches a stray `break`.
 * - The log is a transcript: in 5.1, redirecting errors would make any native command's stderr fatal to a script that
 *   sets `$ErrorActionPreference = 'Stop'`.
 * - Windows logs event 1074 when a restart or shutdown is asked for.
 */
export function wrapInPowerShell({ script, endpoint, token, certificates, sendsHostName, stateKey }: Job): string {
  const hasCa = certificates.length > 0;
  const keepHostName = `if(!(Test-Path $d/id)){[Net.Dns]::GetHostName()>$d/id}\n$id="$(gc $d/id)"\n`;
  return `#ps1_sysnative
$waitcond=New-Module{
$t=${quoteLine(token)}
$u=${quoteLine(endpoint)}
$d=$env:WAITCOND_STATE_DIR
if(!$d){$d="$env:ProgramData/${STATE_FOLDER}"}
$d="$(ni $d/${stateKey} -Type Directory -Force)"
$at=Get-Date
$f="$d/script.ps1"
$s=@{at='started'}
${sendsHostName ? keepHostName : ""}${hasCa ? privateCa(certificates) : ""}$m=[Net.ServicePointManager];if($m::SecurityProtocol){$m::SecurityProtocol=$m::SecurityProtocol-bor3072}
function Send-Waitcond($q,$why,$max=${TRY_LIMIT},$log){
$b=ConvertTo-Json @{${sendsHostName ? "id=$id;" : ""}reason=$why;log=$log} -Compress
if($q-like'e*'-and(Test-Path $d/data)){$b=$b-replace'.$';$b+=',"data":'+(gc $d/data -Raw)+'}'}
$b=[Text.Encoding]::UTF8.GetBytes($b)
for($n=1;;$n++){
try{
$r=[Net.WebRequest]::Create("$u\`?$q")
$r.Method='POST';$r.Timeout=${REQUEST_LIMIT_SECONDS}000;$r.AllowAutoRedirect=$false;$r.Headers['X-Auth-Token']=$t
${hasCa ? USE_PRIVATE_CA : ""}$o=$r.GetRequestStream();$o.Write($b,0,$b.Length);$o.Close()
$a=$r.GetResponse()
}catch{$e=$_.Exception;$a=$e.InnerException.Response;$e=$e.GetBaseException().Message}
if($a){$e=[IO.StreamReader]::new($a.GetResponseStream()).ReadToEnd();$c=[int]$a.StatusCode;$a.Close()
if($e-match'"outcome":'){return}
if($c-in300..499){$max=0}}
Write-Host "waitcond: $e"
if($n-ge$max){return}
Start-Sleep([Math]::Min($n,${PAUSE_LIMIT_SECONDS}))}}
function waitcond-stage{$s.at="$args";Send-Waitcond status=PROGRESS $s.at 1}
function waitcond-data($v){if($v-is[string]){$v="$v"};(ConvertTo-Json $v -Depth 20 -Compress)>$d/data}
function waitcond-done{$s.ok=1;Send-Waitcond exit_code=0 'The script is done'}
function waitcond-exit($c,$e){
$re=$c-in1002,1003
if($c-ne1001){try{if(Get-WinEvent -FilterHashtable @{LogName='System';Id=1074;StartTime=$at} -EA 1){$re=1}}catch{}}
if($re-and!$s.ok){Send-Waitcond status=PROGRESS "Rebooting, after exit code $c" ${START_TRY_LIMIT}}
elseif($re-or$c-in0,1001){waitcond-done}
else{$l=("$(gc $d/log -Raw -Encoding UTF8 -EA 0)"-replace'(?s)\\*{22}.*?\\*{22}').Replace($t,'[token]').Trim()
Send-Waitcond exit_code=$c "Exit code $c, at stage: $($s.at)$e" -log $l.Substring([Math]::Max(0,$l.Length-${LOG_TAIL_BYTES}))}}
Send-Waitcond status=PROGRESS $s.at ${START_TRY_LIMIT}
$null=Start-Transcript $d/log
}
$global:LASTEXITCODE=0
try{
[IO.File]::WriteAllText((&$waitcond{$f}),${quoteScript(script)},[Text.Encoding]::UTF8)
do{&(&$waitcond{$f})|Out-Default}while(0)
$c=$global:LASTEXITCODE
}catch{$c=1;$e=": $_";$_|Out-Default}
try{$null=Stop-Transcript}catch{}
waitcond-exit $c $e
exit $c
`;
}
