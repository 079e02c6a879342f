// The lines that test the way from a machine. Each holds a probe's endpoint and no credentials. It passes only on the
// words that this server answers its own probe with, so that a web page or another waitcond does not.
import type { Probe } from "../../client/index.js";

export interface GuestLines {
  guest_sh: string;
  guest_powershell: string;
  guest_expires_at: string;
}

const REACHED = "OK: reached";
const MISSED = "FAILED: did not reach the right waitcond server";
export const CA_FILE = "ca.pem";

/** Windows PowerShell 5.1 may have TLS 1.2 turned off. A protocol of 0 leaves the choice to the system. */
const ALLOW_TLS =
  "$m=[Net.ServicePointManager]; if([int]$m::SecurityProtocol){$m::SecurityProtocol=$m::SecurityProtocol -bor 3072}; ";

/** A public URL holds no quotes, nor anything else that a shell would act on between them. */
export function buildGuestLines({ endpoint, expires_at }: Probe, hasPrivateCa: boolean): GuestLines {
  const options = `-fsS${endpoint.includes("[") ? "g" : ""} -m 20${hasPrivateCa ? ` --cacert ${CA_FILE}` : ""}`;
  const request = `Invoke-RestMethod '${endpoint}' -Method Post -Body test -TimeoutSec 20 -MaximumRedirection 0 -UseBasicParsing`;
  return {
    guest_sh: `curl ${options} -d test '${endpoint}' | grep '^${REACHED}' || ! echo '${MISSED}'`,
    guest_powershell:
      (endpoint.startsWith("https:") ? ALLOW_TLS : "") +
      `$a=''; try{$a=${request}}catch{$_.Exception.GetBaseException().Message}; ` +
      `if([string]$a -like '${REACHED}*'){$a.Trim()}else{'${MISSED}'}`,
    guest_expires_at: expires_at,
  };
}
