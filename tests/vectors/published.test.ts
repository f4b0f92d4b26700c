import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_VECTORS, VECTORS } from "../../scripts/lib/vectors.mjs";
import { startLab } from "./lab.ts";

const { lab } = await startLab();

describe.runIf(HAS_VECTORS).each(lab.providers())("%s in WASM", (provider) => {
  test.each(lab.vectorFiles())("passes %s, and notices a wrong answer in it", (name) => {
    const json = readFileSync(join(VECTORS, name), "utf8");
    expect(lab.checkVectors(provider, name, json)).toBeGreaterThan(0);

    const altered = json.replaceAll("A1", "A2").replaceAll("a1", "a2").replaceAll("B69E", "B69F");
    expect(() => lab.checkVectors(provider, name, altered)).toThrow(/test vector fails|invalid/);
  });
});
