import { messageOf, SkyBridgeError, toSkyBridgeError } from "../errors.ts";

export interface Database {
  name: string;
  version: number;
  stores: string[];
  /** What it holds, for errors, such as "pairings". */
  holds: string;
}

/** Holds no connection between uses, so it works on after the browser has cleared the site. */
export async function transact<Result>(
  database: Database,
  store: string,
  mode: IDBTransactionMode,
  work: (store: IDBObjectStore) => Promise<Result>,
): Promise<Result> {
  let connection: IDBDatabase | undefined;
  try {
    connection = await open(database);
    const transaction = connection.transaction(store, mode, { durability: "strict" });
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [result] = await Promise.all([work(transaction.objectStore(store)), committed]);
    return result;
  } catch (thrown) {
    throw storageError(thrown, database);
  } finally {
    connection?.close();
  }
}

/** The core reads synchronously, so `work` gets every entry. What it changes is written back. */
export function withEntries<Result>(
  database: Database,
  name: string,
  mode: IDBTransactionMode,
  work: (entries: Map<string, unknown>) => Result,
): Promise<Result> {
  return transact(database, name, mode, async (store) => {
    const [keys, values] = await Promise.all([settle(store.getAllKeys()), settle(store.getAll())]);
    const before = new Map<string, unknown>(keys.map((key, at) => [String(key), values[at]]));
    const after = new Map(before);
    const result = work(after);
    for (const key of before.keys()) if (!after.has(key)) store.delete(key);
    for (const [key, value] of after) if (!Object.is(value, before.get(key))) store.put(value, key);
    return result;
  });
}

export function settle<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function open({ name, version, stores }: Database): Promise<IDBDatabase> {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const store of stores) request.result.createObjectStore(store);
  };
  return settle(request);
}

function storageError(thrown: unknown, { holds }: Database): SkyBridgeError {
  const known = toSkyBridgeError(thrown);
  if (!(thrown instanceof DOMException) && known.code !== "internal") return known;
  const message =
    thrown instanceof DOMException && thrown.name === "VersionError"
      ? `This browser's ${holds} were stored by a newer SkyBridge. Reload the page.`
      : `This browser will not store ${holds} (${messageOf(thrown)}). Allow this site to keep data.`;
  return new SkyBridgeError("storage", message, { cause: thrown });
}
