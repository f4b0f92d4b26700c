// npm run vectors [-- SERVER]: downloads the public test vectors, from GitHub or a mirror of it.

import { main } from "./lib/programs.mjs";
import { fetchVectors, VECTORS } from "./lib/vectors.mjs";

await main(async () => {
  await fetchVectors(VECTORS, process.argv[2] ?? "https://raw.githubusercontent.com");
  console.log(`The vectors are in ${VECTORS}`);
});
