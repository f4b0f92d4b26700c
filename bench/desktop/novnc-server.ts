// Serves noVNC and bridges its WebSocket, which websockify would do more slowly. It is a program
// of its own, so that it can run in any namespace.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { WebSocketServer } from "ws";

const PAGE = `<body style="margin: 0"><script type="module">
  import RFB from "./core/rfb.js";
  new RFB(document.body, "ws://" + location.host);
</script>`;

const [folder = "", vncSocket = "", port] = process.argv.slice(2);
const server = createServer(async ({ url = "/" }, response) => {
  const script = url.endsWith(".js") && join(folder, new URL(url, "http://localhost").pathname);
  response.setHeader("Content-Type", script ? "text/javascript" : "text/html");
  response.end(script ? await readFile(script).catch(() => "") : PAGE);
});
new WebSocketServer({ server }).on("connection", (page) => {
  const vnc = connect(vncSocket);
  vnc.on("data", (data) => page.send(data)).on("error", () => page.terminate());
  page.on("message", (data: Buffer) => vnc.write(data)).on("close", () => vnc.destroy());
});
server.listen(Number(port), () => console.log("listening"));
