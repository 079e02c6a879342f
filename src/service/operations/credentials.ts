// What a machine needs to signal.
import type { Credentials } from "../../api/responses.js";
import type { Claims } from "../../auth/tokens.js";
import { bindToken } from "../../store/control.js";
import { buildCredentials } from "../../userdata/credentials.js";
import type { Service } from "../service.js";
import type { Operations } from "./operation.js";

export async function credentialsOf({ settings, keyring }: Service, claims: Claims): Promise<Credentials> {
  return buildCredentials(settings.publicUrl, claims.handleId, await keyring.sign(claims));
}

export const credentialOperations = {
  async bindToken({ service, named, id: givenId }) {
    const { id, token } = await bindToken(service.database, named, givenId);
    return { id, ...(await credentialsOf(service, token)) };
  },
} satisfies Partial<Operations>;
