import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { brotliCompressSync, deflateRawSync } from "node:zlib";
import { sum } from "simple-statistics";
import { prepareRuntimes } from "../crypto/builds.ts";
import { compare, type Native, startNative, startNode } from "../crypto/runtimes.ts";
import { type Frames, figures, type Sides, sealRate, study } from "../crypto/studies.ts";
import { interleave, pick, type Samples, seconds } from "../lib/measure.ts";
import type { Report } from "../lib/report.ts";
import type { Suite } from "../lib/suite.ts";

/** Olushola and Meenakshi, on an i7-12700K. Their client does not sign. */
const PUBLISHED = { perSecond: 2000, ciphertextAndSignature: 4860, compression: [28, 31] };
const BATCH = 5;
const FRAME_HEADER = 2;

const COMPRESSORS = {
  deflate: (bytes: Buffer) => deflateRawSync(bytes, { level: 9 }),
  Brotli: (bytes: Buffer) => brotliCompressSync(bytes),
};

async function measureRate(report: Report, native: Native, rounds: number) {
  const run = (provider: string) => () => study(native, "sides", provider, "pq1024", 20);
  const results = await interleave(
    { "Native, liboqs": run("liboqs"), "Native, rustcrypto": run("rustcrypto") },
    { rounds, warmUp: 1 },
  );
  await using node = await startNode();
  const inWasm = await compare(
    { "Node, simd": { runtime: node, subject: "simd" } },
    "handshake pq1024",
    { rounds, leastBatch: 6 },
  );
  const rate = (time: (sides: Sides) => number) => pick(results, (it) => 1000 / time(it));
  const bothEnds = {
    ...rate((it) => it.initiator + it.responder),
    ...pick(inWasm, (microseconds) => 1e6 / microseconds),
    Published: [PUBLISHED.perSecond],
  };
  const rows = {
    "Both ends": bothEnds,
    "The server alone": rate((it) => it.responder),
    "The client alone": rate((it) => it.initiator),
  };
  report.table({ title: "Handshakes on one core", unit: "a second", rows });
}

/** A handshake's four flights, of which the client sends the first and the third. */
function flightsOf({ initiator, responder }: Frames): Buffer[] {
  const flights = [
    initiator.slice(0, 1),
    responder.slice(0, 1),
    initiator.slice(1),
    responder.slice(1),
  ];
  return flights.map((frames) => Buffer.from(frames.join(""), "hex"));
}

/** Each flight of several handshakes, joined. */
function batched(handshakes: Buffer[][]): Buffer[] {
  return [0, 1, 2, 3].map((index) => Buffer.concat(handshakes.flatMap((it) => it[index] ?? [])));
}

function measureCompression(report: Report, handshakes: Buffer[][]) {
  const saved = (samples: Buffer[][]): Samples => {
    const lengthOf = (flights: Buffer[]) => sum(flights.map(({ length }) => length));
    const savings = Object.entries(COMPRESSORS).map(([name, compress]) => [
      name,
      samples.map((flights) => 100 * (1 - lengthOf(flights.map(compress)) / lengthOf(flights))),
    ]);
    return Object.fromEntries(savings);
  };
  // The second and third flights are nearly all key, ciphertext and signature.
  const large = handshakes.map((flights) => flights.slice(1, 3));
  const asText = (encoding: BufferEncoding) =>
    large.map((flights) => flights.map((bytes) => Buffer.from(bytes.toString(encoding))));
  const rows = {
    "Keys and signatures": { ...saved(large), Published: PUBLISHED.compression },
    "Five handshakes' flights together": saved([batched(handshakes.slice(0, BATCH))]),
    "Keys and signatures, first written in Base64": saved(asText("base64")),
    "Keys and signatures, first written in hexadecimal": saved(asText("hex")),
  };
  report.table({ title: "Saved by compression", unit: "%", rows });
}

async function measureBatching(
  report: Report,
  native: Native,
  handshakes: Buffer[][],
  rounds: number,
) {
  const server = createServer({ noDelay: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const client = connect({ port, host: "127.0.0.1", noDelay: true });
  const [accepted] = (await once(server, "connection")) as [Socket];

  const pass = async (sessions: Buffer[][]) => {
    for (const index of [0, 1, 2, 3]) {
      const [from, to] = index % 2 ? [accepted, client] : [client, accepted];
      const frames = sessions.flatMap((flights) => flights[index] ?? []);
      const arrival = receive(to, sum(frames.map(({ length }) => length)));
      for (const frame of frames) from.write(frame);
      await arrival;
    }
  };
  const [apart, together] = [handshakes, [batched(handshakes)]];
  const times = await interleave(
    {
      "A frame each": () => seconds(() => pass(apart)),
      "One frame": () => seconds(() => pass(together)),
    },
    { rounds: rounds * 10, warmUp: 20 },
  );
  client.destroy();
  accepted.destroy();
  server.close();

  const { initiator, responder } = await study(native, "sides", "liboqs", "pq1024", 100);
  const computing = BATCH * (initiator + responder) * 1000;
  const rows = {
    "Carrying the frames over loopback TCP": pick(times, (time) => time * 1e6),
    "That, and computing them on liboqs": pick(times, (time) => time * 1e6 + computing),
  };
  report.table({ title: "Five handshakes at once", unit: "µs", rows });
}

function receive(socket: Socket, bytes: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("A frame did not arrive.")), 5000);
    let missing = bytes;
    socket.on("data", function count(data) {
      missing -= data.length;
      if (missing > 0) return;
      socket.off("data", count);
      clearTimeout(timer);
      resolve();
    });
  });
}

export const suite: Suite = {
  method:
    "Paired devices run pq1024 in memory on one thread, each signing and with the other's " +
    "identity cached. Compression and batching are tried on the frames of real handshakes.",
  parts: [],

  prepare: prepareRuntimes,

  async run(report, options) {
    await using native = startNative(options);
    const rounds = options.quick ? 2 : options.long ? 201 : 41;
    await measureRate(report, native, rounds);

    const recorded = await study(native, "frames", "liboqs", "pq1024", 20);
    const clientKey = (recorded[0]?.initiator[1]?.length ?? 0) / 2 - FRAME_HEADER;
    const sizes = {
      "Ciphertext and signature": figures({
        Ours: clientKey,
        Published: PUBLISHED.ciphertextAndSignature,
      }),
      "The whole handshake": figures({ Ours: recorded[0]?.bytes }),
    };
    report.table({ title: "Size", unit: "B", rows: sizes });

    const handshakes = recorded.map(flightsOf);
    measureCompression(report, handshakes);
    await measureBatching(report, native, handshakes.slice(0, BATCH), rounds);

    const listings = (await study(native, "catalogue")).filter(({ family }) => family === "pq1024");
    const ciphers = ["aws-lc", ...listings.map(({ cipher }) => cipher)];
    const rates = ciphers.map((name) => [name, () => sealRate(native, name, 2 ** 18, 2 ** 21)]);
    const sealing = await interleave<number>(Object.fromEntries(rates), { rounds, warmUp: 1 });
    report.table({ title: "Sealing natively", unit: "GB/s", rows: { "256 KiB records": sealing } });
    report.note(
      "The published figures are from an i7-12700K, for a handshake in which only the server " +
        "signs. aws-lc is the AES-256-GCM that the native program uses for bulk records.",
    );
  },
};
