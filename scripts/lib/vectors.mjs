// The public test vectors: where they are kept, and where they come from.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { root, ScriptError } from "./programs.mjs";

const BESIDE = join(root, "../shared/vectors");

/** As `skybridge_crypto::vectors::read` finds it. */
export const VECTORS =
  process.env.SKYBRIDGE_VECTORS ?? (existsSync(BESIDE) ? BESIDE : cached("vectors"));

/** A folder that is named must hold them. */
export const HAS_VECTORS = "SKYBRIDGE_VECTORS" in process.env || existsSync(VECTORS);

const ACVP = "usnistgov/ACVP-Server/65370b861b96efd30dfe0daae607bde26a78a5c8/gen-val/json-files";

/**
 * @typedef {{ path: string, sha256: string, select: (text: string) => unknown }} Source
 *   `select` takes the cases that the tests use, and the hash is of those, with keys in order
 */

/**
 * Two cases in three, of the parameter sets that we implement.
 * @param {string} name
 * @param {string} sha256
 * @returns {Source}
 */
function acvp(name, sha256) {
  /** @param {string} text */
  const select = (text) => {
    /** @type {{ testGroups: { parameterSet: string, tests: { tcId: number }[] }[] }} */
    const file = JSON.parse(text);
    const groups = file.testGroups.filter((group) => /KEM|-65/.test(group.parameterSet));
    for (const group of groups) {
      const first = group.tests[0]?.tcId ?? 0;
      group.tests = group.tests.filter(({ tcId }) => (tcId - first) % 3 !== 2);
    }
    return { ...file, testGroups: groups };
  };
  return { path: `${ACVP}/${name}/internalProjection.json`, sha256, select };
}

/** @type {Record<string, Source>} */
export const SOURCES = {
  "ml-kem-keygen.json": acvp(
    "ML-KEM-keyGen-FIPS203",
    "9b998c0f5cdcaf88a2a2a03325d6909eb5c564c27d5705dbc57120a18487231b",
  ),
  "ml-kem-encap-decap.json": acvp(
    "ML-KEM-encapDecap-FIPS203",
    "b1a86a5ca429ac3fd0ad94c318742ac79379dae91add7bf8636c55f083e1ee11",
  ),
  "ml-dsa-65-keygen.json": acvp(
    "ML-DSA-keyGen-FIPS204",
    "1a9d4357eb6b3a8c1d746e3d3bdff1191cf5aa43b30d6be5c1b4f5afecfb8403",
  ),
  "ml-dsa-65-siggen.json": acvp(
    "ML-DSA-sigGen-FIPS204",
    "c9d680d50e4ff59c7e3de44fdb70f76a3ee6257db349a34b0fa944513e167493",
  ),
  "ml-dsa-65-sigver.json": acvp(
    "ML-DSA-sigVer-FIPS204",
    "8a31e32a95bb6c6913b363deefdeb28761747c135b65100b95406ab02dfdec2e",
  ),
  "x-wing.json": {
    path: "dconnolly/draft-connolly-cfrg-xwing-kem/9b6ce9e/spec/test-vectors.json",
    sha256: "4a92119c3fff29954dcacc432c06d84aa1f285e9774ee1cc41870389a7edcc6b",
    select: JSON.parse,
  },
  "cpace-ristretto255.json": {
    path: "cfrg/draft-irtf-cfrg-cpace/8fb4056/testvectors.json",
    sha256: "7457651a33a61c3e3161b366c00287b04d0e3f9c1382e4cdac2f216dcb0cbe85",
    select(text) {
      const { G_Coffee25519, G_Coffee25519_points } = JSON.parse(text);
      return { G_Coffee25519, G_Coffee25519_points };
    },
  },
  "noise.json": {
    path: "haskell-cryptography/cacophony/8ee9d41/vectors/cacophony.txt",
    sha256: "37c1e6db307f1188f1efa402798a03acdcc8c4e3b0390936737280c03bb24b68",
    select(text) {
      /** @type {{ vectors: { protocol_name: string }[] }} */
      const { vectors } = JSON.parse(text);
      const wanted = /^Noise_[NKXI][NKX]_25519_\w+_SHA256$/;
      return { vectors: vectors.filter((vector) => wanted.test(vector.protocol_name)) };
    },
  },
};

/**
 * What is stored of a file, or nothing if that is not what the hash pins.
 * @param {Source} source
 * @param {string} text
 */
function pinned({ select, sha256 }, text) {
  /** @type {(key: string, value: unknown) => unknown} */
  const inOrder = (_, value) =>
    value instanceof Object && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  try {
    const json = JSON.stringify(select(text), inOrder);
    return createHash("sha256").update(json).digest("hex") === sha256 ? json : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Downloads those that are missing or damaged.
 * @param {string} folder
 * @param {string} server
 */
export async function fetchVectors(folder, server) {
  for (const [name, source] of Object.entries(SOURCES)) {
    const [file, url] = [join(folder, name), `${server}/${source.path}`];
    if (existsSync(file) && pinned(source, readFileSync(file, "utf8"))) continue;
    const text = await fetch(url)
      .then((reply) => (reply.ok ? reply.text() : Promise.reject(new Error(`${reply.status}`))))
      .catch((error) => {
        throw new ScriptError(`Cannot download ${url}: ${(error.cause ?? error).message}`);
      });
    const json = pinned(source, text);
    if (!json) throw new ScriptError(`${url} does not hold the vectors that are pinned.`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, json);
  }
}
