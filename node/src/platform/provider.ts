// The `node` provider, on node:crypto.

import crypto, { type KeyObject } from "node:crypto";
import {
  isSignature,
  type PlatformProvider,
  unwrapPublicKey,
  wrapKey,
} from "../../../web/sdk/platform.ts";

/** What Node 24 adds. On an older one, calling these throws and the probe fails. */
const kem = crypto as unknown as {
  encapsulate(key: KeyObject): { ciphertext: Buffer; sharedKey: Buffer };
  decapsulate(key: KeyObject, ciphertext: Uint8Array): Buffer;
};

const probed = new Map<string, boolean>();

export const provider = {
  name: "node",

  supports(algorithm): boolean {
    const isFound = probed.get(algorithm) ?? works(algorithm);
    probed.set(algorithm, isFound);
    return isFound;
  },

  kemKey(algorithm, seed) {
    const privateKey = importSeed(algorithm, seed);
    return {
      publicKey: publicKeyOf(algorithm, privateKey),
      decapsulate(ciphertext: Uint8Array) {
        if (algorithm !== "X25519") return kem.decapsulate(privateKey, ciphertext);
        return crypto.diffieHellman({ privateKey, publicKey: importPublic(algorithm, ciphertext) });
      },
    };
  },

  encapsulate(algorithm, publicKey) {
    const { ciphertext, sharedKey } = kem.encapsulate(importPublic(algorithm, publicKey));
    return { ciphertext, secret: sharedKey };
  },

  signingKey(algorithm, seed) {
    const key = importSeed(algorithm, seed);
    return {
      publicKey: publicKeyOf(algorithm, key),
      sign: (message: Uint8Array) => crypto.sign(null, message, key),
    };
  },

  verify(algorithm, publicKey, message, signature) {
    return crypto.verify(null, message, importPublic(algorithm, publicKey), signature);
  },
} satisfies PlatformProvider;

/** Uses a key once, since what works depends on both Node's version and OpenSSL's. */
function works(algorithm: string): boolean {
  const isLatticeKem = algorithm.startsWith("ML-KEM");
  const seed = new Uint8Array(isLatticeKem ? 64 : 32);
  try {
    if (isSignature(algorithm)) {
      const { publicKey, sign } = provider.signingKey(algorithm, seed);
      return provider.verify(algorithm, publicKey, seed, sign(seed));
    }
    const { publicKey, decapsulate } = provider.kemKey(algorithm, seed);
    if (!isLatticeKem) return decapsulate(publicKey).length === 32;
    const { ciphertext, secret } = provider.encapsulate(algorithm, publicKey);
    return decapsulate(ciphertext).equals(secret);
  } catch {
    return false;
  }
}

function importSeed(algorithm: string, seed: Uint8Array): KeyObject {
  const key = Buffer.from(wrapKey("pkcs8", algorithm, seed).buffer);
  try {
    return crypto.createPrivateKey({ key, format: "der", type: "pkcs8" });
  } finally {
    key.fill(0);
  }
}

function importPublic(algorithm: string, publicKey: Uint8Array): KeyObject {
  const key = Buffer.from(wrapKey("spki", algorithm, publicKey).buffer);
  return crypto.createPublicKey({ key, format: "der", type: "spki" });
}

function publicKeyOf(algorithm: string, key: KeyObject): Uint8Array {
  const spki = crypto.createPublicKey(key).export({ format: "der", type: "spki" });
  return unwrapPublicKey(algorithm, spki);
}
