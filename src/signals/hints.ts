/** Lines that work as they stand, where URL is the handle's signal_url. Tests run each of them. */
export const workingLines = {
  json: `curl -fsS -d '{"status":"SUCCESS"}' "$URL"`,
  form: `curl -fsS -d status=SUCCESS -d id=web-1 "$URL"`,
  reason: `curl -fsS -d status=FAILURE --data-urlencode "reason=$REASON" "$URL"`,
  exitCode: `curl -fsS -d "exit_code=$?" "$URL"`,
  query: `curl -fsS -X POST "$URL?id=web-1&exit_code=$?"`,
  data: `curl -fsS -d '{"status":"SUCCESS","data":{"ip":"10.0.0.5"}}' "$URL"`,
  log: `tail -n 100 boot.log | curl -fsS --data-binary @- "$URL?exit_code=1&body=log"`,
  multipart: `curl -fsS -F status=FAILURE -F log=@boot.log "$URL"`,
  gzip: `echo status=SUCCESS | gzip | curl -fsS -H Content-Encoding:gzip --data-binary @- "$URL"`,
  charset: `printf 'caf\\351' | curl -fsS -H 'Content-Type: text/plain; charset=latin1' --data-binary @- "$URL?status=SUCCESS&body=data"`,
  wget: `wget -qO- --post-data "id=web-1&exit_code=$?" "$URL"`,
  powershellData: `Invoke-RestMethod -Method POST -Uri $URL -ContentType 'application/json; charset=utf-8' -Body (@{status='SUCCESS'; data=@{port=5432}} | ConvertTo-Json -Depth 20)`,
  powershell: `Invoke-RestMethod -Method POST -Uri $URL -Body @{status='SUCCESS'; id='web-1'}`,
} as const;

/** Joins advice and a line to paste. The line comes last, so that no full stop is copied with it. */
export function hint(advice: string, line: keyof typeof workingLines): string {
  return `${advice} With the signal_url in URL, this works: ${workingLines[line]}`;
}
