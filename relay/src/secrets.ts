/** 64 unguessable bits. */
export function randomToken(): string {
  return hex(crypto.getRandomValues(new Uint8Array(8)));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Takes a time that depends only on the length of `offered`. */
export function sameSecret(offered: string, secret: string): boolean {
  let difference = offered.length ^ secret.length;
  for (let index = 0; index < offered.length; index++) {
    difference |= offered.charCodeAt(index) ^ secret.charCodeAt(index % secret.length);
  }
  return difference === 0;
}
