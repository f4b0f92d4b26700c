import type { Advice, Failure, FailureCode } from "../wasm/core.js";

/** Branch on `code`, which is stable. `message` gives the cause and what to do, and is safe to print. */
export class SkyBridgeError extends Error {
  override readonly name = "SkyBridgeError";
  readonly code: FailureCode;
  readonly #advice: Advice | undefined;

  constructor(code: FailureCode, message: string, options?: ErrorOptions & { advice?: Advice }) {
    super(message, options);
    this.code = code;
    this.#advice = options?.advice;
  }

  toFailure(): Failure {
    const { code, message } = this;
    return { code, message, ...(this.#advice && { advice: this.#advice }) };
  }
}

let advise = (failure: Failure) => failure;

/** A front end with controls of its own says how to put the core's advice into the message. */
export function adviseWith(wording: (failure: Failure) => Failure): void {
  advise = wording;
}

export function toSkyBridgeError(thrown: unknown): SkyBridgeError {
  if (thrown instanceof SkyBridgeError) return thrown;
  if (isFailure(thrown)) {
    const { code, message, advice } = thrown.advice ? advise(thrown) : thrown;
    return new SkyBridgeError(code, message, { advice });
  }
  if (thrown instanceof Error && thrown.name === "AbortError") {
    return new SkyBridgeError("cancelled", "Cancelled.", { cause: thrown });
  }
  return new SkyBridgeError("internal", `Unexpected error: ${messageOf(thrown)}`, {
    cause: thrown,
  });
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Node's own errors have a `code` too, but the core throws plain objects. */
function isFailure(thrown: unknown): thrown is Failure {
  if (typeof thrown !== "object" || thrown === null || thrown instanceof Error) return false;
  return "code" in thrown && "message" in thrown;
}
