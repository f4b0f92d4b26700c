import { SkyBridgeError } from "../errors.ts";

export function missingPart(): SkyBridgeError {
  const message = "Part of this page did not load. Check the connection, then reload.";
  return new SkyBridgeError("internal", message);
}

export async function fetchPart(url: string): Promise<Response> {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw missingPart();
  return response;
}
