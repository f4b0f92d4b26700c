import { createCipheriv, createDecipheriv, createSecretKey } from "node:crypto";
import type { Cipher } from "../../../web/sdk/platform.ts";
import { noteBulkBytes } from "./garbage.ts";

const ALGORITHM = "aes-256-gcm";
const TAG = { authTagLength: 16 };

/** `node:crypto` runs several times faster than Node's WebCrypto. */
export function cipher(keyBytes: Uint8Array): Cipher {
  const key = createSecretKey(keyBytes);
  return {
    seal(nonce, plaintext) {
      noteBulkBytes(plaintext.length);
      const sealer = createCipheriv(ALGORITHM, key, nonce, TAG);
      return Buffer.concat([sealer.update(plaintext), sealer.final(), sealer.getAuthTag()]);
    },
    open(nonce, record) {
      noteBulkBytes(record.length);
      const opener = createDecipheriv(ALGORITHM, key, nonce, TAG);
      opener.setAuthTag(record.subarray(-TAG.authTagLength));
      const plaintext = opener.update(record.subarray(0, -TAG.authTagLength));
      try {
        opener.final();
        return plaintext;
      } catch {
        return undefined;
      }
    },
  };
}
