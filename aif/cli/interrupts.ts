const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes on a Ctrl-C that the terminal has sent us too, so signals this close together are one. */
const SAME_SIGNAL_MS = 300;
export const EXIT_INTERRUPTED = 130;

/** Does `work`, calling `onInterrupt` at the first Ctrl-C. A second one exits at once. */
export async function withInterrupts<T>(
  onInterrupt: (signal: NodeJS.Signals) => void,
  work: () => Promise<T>,
): Promise<T> {
  let firstAtMs: number | undefined;
  const listener = (signal: NodeJS.Signals): void => {
    if (firstAtMs === undefined) onInterrupt(signal);
    else if (performance.now() - firstAtMs > SAME_SIGNAL_MS) process.exit(EXIT_INTERRUPTED);
    firstAtMs ??= performance.now();
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  try {
    return await work();
  } finally {
    for (const signal of SIGNALS) process.off(signal, listener);
  }
}
