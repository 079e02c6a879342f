// What goes onto machines: credentials and userdata.
import type { Credentials } from "../../api/responses.js";
import type { Claims } from "../../auth/tokens.js";
import { bindToken } from "../../store/control.js";
import { ownToken } from "../../store/tokens.js";
import { credentialsFor } from "../../userdata/credentials.js";
import { wrapUserdata } from "../../userdata/wrap.js";
import type { Service } from "../service.js";
import { read, type Operations } from "./operation.js";

export async function credentialsOf({ settings, keyring }: Service, claims: Claims): Promise<Credentials> {
  return credentialsFor(settings.publicUrl, claims.handleId, await keyring.sign(claims));
}

export const credentialOperations = {
  async bindToken({ service, named, id: givenId }) {
    const { id, token } = await bindToken(service.database, named, givenId);
    return { id, ...(await credentialsOf(service, token)) };
  },

  async wrapUserdata(call) {
    const { service, named, query, body } = call;
    const { id, token: claims } =
      query.id === undefined
        ? { id: null, token: await read(call, ownToken) }
        : await bindToken(service.database, named, query.id);
    const { endpoint, token } = await credentialsOf(service, claims);
    const caPem = query.ca ?? service.settings.userdataCa ?? null;
    return wrapUserdata({ format: query.format, script: body, endpoint, token, id, caPem });
  },
} satisfies Partial<Operations>;
