/** Resolves to the promise's value, or to undefined if `limitMs` passes or `signal` is aborted first. */
export async function withTimeout<T>(
  limitMs: number,
  promise: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  let expire!: () => void;
  const expired = new Promise<undefined>((resolve) => (expire = () => resolve(undefined)));
  const timeout = setTimeout(expire, signal?.aborted ? 0 : limitMs);
  signal?.addEventListener('abort', expire);
  try {
    return await Promise.race([promise, expired]);
  } finally {
    clearTimeout(timeout);
    signal?.removeEventListener('abort', expire);
  }
}
