/** The promise's value, or undefined if `limitMs` passes or `signal` is aborted first. */
export async function withTimeout<T>(
  limitMs: number,
  promise: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  let giveUp!: () => void;
  const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  const timeout = setTimeout(giveUp, signal?.aborted ? 0 : limitMs);
  signal?.addEventListener('abort', giveUp);
  try {
    return await Promise.race([promise, givenUp]);
  } finally {
    clearTimeout(timeout);
    signal?.removeEventListener('abort', giveUp);
  }
}
