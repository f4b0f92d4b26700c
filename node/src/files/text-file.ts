import * as fs from "node:fs";
import { join } from "node:path";
import { errorCode, storageError } from "./errors.ts";
import { flush } from "./flush.ts";
import { writeAll } from "./io.ts";

/** Saves a text as `text.txt` or, if that exists, `text (1).txt` and so on. Gives the name. */
export async function saveText(folder: string, text: string): Promise<string> {
  try {
    fs.mkdirSync(folder, { recursive: true });
    const { name, fd } = createFile(folder);
    const path = join(folder, name);
    try {
      writeAll(fd, Buffer.from(text));
    } catch (thrown) {
      fs.rmSync(path);
      throw thrown;
    } finally {
      fs.closeSync(fd);
    }
    await flush(folder, [path, folder]);
    return name;
  } catch (thrown) {
    throw storageError("save the text", thrown);
  }
}

/** Only its owner may read it, since a text is often a password. */
function createFile(folder: string): { name: string; fd: number } {
  for (let number = 0; ; number++) {
    const name = number === 0 ? "text.txt" : `text (${number}).txt`;
    try {
      return { name, fd: fs.openSync(join(folder, name), "wx", 0o600) };
    } catch (thrown) {
      if (errorCode(thrown) !== "EEXIST") throw thrown;
    }
  }
}
