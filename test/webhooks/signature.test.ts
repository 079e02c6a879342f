// The server signs with the same library that the other tests verify with. This check shares no code with it.
import { createHmac } from "node:crypto";
import { newWebhookSecret, buildSignatureHeaders } from "../../src/auth/webhook-signature.js";

it("a signature is the HMAC-SHA256 of the id, the time in whole seconds and the body in UTF-8", () => {
  const secret = newWebhookSecret();
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const body = '{"reason":"café 🚀"}';
  expect(key).toHaveLength(32);
  expect(buildSignatureHeaders(secret, "msg_1", body, 1_700_000_000_999)).toEqual({
    "webhook-id": "msg_1",
    "webhook-timestamp": "1700000000",
    "webhook-signature": `v1,${createHmac("sha256", key).update(`msg_1.1700000000.${body}`).digest("base64")}`,
  });
});
