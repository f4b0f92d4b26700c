import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { fetchVectors, HAS_VECTORS, SOURCES, VECTORS } from "../lib/vectors.mjs";

const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");

describe.runIf(HAS_VECTORS)("npm run vectors", () => {
  let folder: string;
  let mirror: string;
  let served: Map<string, string>;
  beforeEach(async () => {
    folder = mkdtempSync(join(tmpdir(), "skybridge-vectors-"));
    served = new Map(
      Object.entries(SOURCES).map(([name, { path }]) => [path, read(VECTORS, name)]),
    );
    const server = createServer(({ url }, response) => {
      const text = served.get(url.slice(1));
      response.writeHead(text ? 200 : 404).end(text);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    mirror = `http://127.0.0.1:${server.address().port}`;
    return () => {
      server.close();
      rmSync(folder, { recursive: true });
    };
  });

  test("stores every file, and then downloads only a damaged one", async () => {
    await fetchVectors(folder, mirror);
    const { path } = SOURCES["x-wing.json"];
    served = new Map([[path, served.get(path)]]);
    writeFileSync(join(folder, "x-wing.json"), "[");
    await fetchVectors(folder, mirror);
    for (const name of Object.keys(SOURCES)) {
      expect(JSON.parse(read(folder, name))).toEqual(JSON.parse(read(VECTORS, name)));
    }
  });

  test("stores nothing of a file that is altered or gone", async () => {
    const { path } = SOURCES["noise.json"];
    served.set(path, served.get(path).replace("4a6f", "4a6e"));
    await expect(fetchVectors(folder, mirror)).rejects.toThrow(/cacophony.* does not hold/);
    served.delete(path);
    await expect(fetchVectors(folder, mirror)).rejects.toThrow(/cacophony.*: 404/);
    expect(existsSync(join(folder, "noise.json"))).toBe(false);
  });
});
