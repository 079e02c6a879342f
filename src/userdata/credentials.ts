// Builds the URLs and the curl line with which a machine signals.
export interface Credentials {
  readonly token: string;
  readonly endpoint: string;
  readonly signal_url: string;
  readonly curl_cli: string;
}

/**
 * `curl_cli` holds no quotes and no shell metacharacters, so it also works from an unquoted variable, and no option
 * newer than curl 7.29. It does not retry: without an id, a retry could count twice. `-f` hides a refusal's
 * body, so `-i` is there to show its title. It sets no Content-Type: curl adds one when it is given a body, even an
 * empty one, and so a lost body can be told from none behind a proxy that adds a length.
 */
const CURL = "curl -fisS --connect-timeout 20 --max-time 60 -X POST";

export const buildEndpoint = (publicUrl: string, handleId: string) => `${publicUrl}/signal/${handleId}`;

/** Builds everything that a machine needs to signal. The same arguments always give the same bytes. */
export function buildCredentials(publicUrl: string, handleId: string, token: string): Credentials {
  const endpoint = buildEndpoint(publicUrl, handleId);
  return {
    token,
    endpoint,
    signal_url: `${endpoint}/${token}`,
    // Older curl takes the brackets of an IPv6 address for a pattern.
    curl_cli: `${CURL}${endpoint.includes("[") ? " -g" : ""} -H X-Auth-Token:${token} ${endpoint}`,
  };
}
