import { generate } from "selfsigned";

const DAY_MS = 24 * 60 * 60 * 1000;
const IP_ADDRESS = 7;

/** Signed by nobody and stored nowhere. It only makes a browser treat the page as secure. */
export async function makeCertificate(addresses: string[]): Promise<{ cert: string; key: string }> {
  const made = await generate([{ name: "commonName", value: "SkyBridge" }], {
    keyType: "ec",
    algorithm: "sha256",
    // The other machine's clock may be behind.
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 30 * DAY_MS),
    extensions: [
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: addresses.map((ip) => ({ type: IP_ADDRESS, ip })),
      },
    ],
  });
  return { cert: made.cert, key: made.private };
}
