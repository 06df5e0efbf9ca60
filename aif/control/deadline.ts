/** The promise's value, or undefined if `limitMs` passes first. */
export async function within<T>(limitMs: number, promise: Promise<T>): Promise<T | undefined> {
  let timeout: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      promise,
      new Promise<undefined>((resolve) => (timeout = setTimeout(() => resolve(undefined), limitMs))),
    ]);
  } finally {
    clearTimeout(timeout);
  }
}
