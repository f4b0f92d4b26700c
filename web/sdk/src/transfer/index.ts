export type { FileSource, FileStore, MaybePromise } from "./files.ts";
export { type ReceiveOptions, receive } from "./receive.ts";
export { type SendOptions, send } from "./send.ts";
