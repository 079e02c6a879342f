// Lines that signal a handle when pasted on a machine. They send a form, which needs no quoting inside the body.
import type { Credentials, Signal } from "../../client/index.js";
import { quoteUrl } from "../parts/quote-url.js";

type Snippet = (credentials: Omit<Credentials, "curl_cli">, status: Signal["status"]) => string;

export const snippets: Record<"curl" | "PowerShell" | "URL", Snippet> = {
  // The id is what makes the retries safe.
  curl: ({ endpoint, token }, status) =>
    `curl -fsS --max-time 60 --retry 5 -H 'X-Auth-Token: ${token}' ` +
    `-d status=${status} --data-urlencode "id=$(uname -n)" ${quoteUrl(endpoint)}`,
  // Windows PowerShell 5.1 has no option to retry.
  PowerShell: ({ endpoint, token }, status) =>
    `Invoke-RestMethod -UseBasicParsing -Method Post -TimeoutSec 60 -Headers @{ 'X-Auth-Token' = '${token}' } ` +
    `-Body @{ status = '${status}'; id = [Net.Dns]::GetHostName() } -Uri ${quoteUrl(endpoint)}`,
  URL: ({ signal_url }) => signal_url,
};
