const BACKOFF_MS = [50, 200, 800];

/**
 * Repeats a call to a Durable Object that failed in a way which the runtime marks as passing.
 * `call` must be safe to repeat, and must get a new stub, since an error breaks the old one.
 */
export async function retrying<T>(call: () => Promise<T>): Promise<T> {
  for (const backoff of BACKOFF_MS) {
    try {
      return await call();
    } catch (error) {
      const { retryable, overloaded }: Record<string, unknown> = Object(error);
      if (!retryable || overloaded) throw error;
    }
    await new Promise((resume) => setTimeout(resume, backoff * (0.5 + Math.random())));
  }
  return call();
}
