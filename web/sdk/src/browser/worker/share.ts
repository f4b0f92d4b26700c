// The Worker's half of sharing this browser's screen. The window asks its user and captures.

import type { Connection } from "../../connection.ts";
import type { CallEvent } from "../../events.ts";
import { JobEncoder } from "../../share/encoder.ts";
import type { Command } from "../messages.ts";

/** Starts the service, and returns what takes the window's commands. */
export function share(
  connection: Connection,
  tell: (event: CallEvent) => void,
): (command: Command) => void {
  const encoder = new JobEncoder();
  const close = () => encoder.close();
  connection.closed.then(close, close);
  const feed = connection.start("host", { viewOnly: true }, (output) => {
    if (output.type !== "encode") tell({ type: "host", output });
    else void encoder.encode(output.job).then((video) => feed({ type: "encoded", video }));
  });
  return (command) => {
    if (command.type === "host") feed(command.input);
  };
}
