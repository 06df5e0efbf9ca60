import { Presets, SingleBar } from 'cli-progress';

export interface ProgressBar {
  update(share: number): void;
  stop(): void;
}

const STEPS = 1000;
const LOG_EVERY_MS = 10_000;

/** A bar on standard error. In a log, where it cannot be redrawn, it is a line every ten seconds. */
export function startProgressBar(): ProgressBar {
  const bar = new SingleBar(
    {
      format: '  {bar} {percentage}%',
      barsize: 30,
      noTTYOutput: true,
      notTTYSchedule: LOG_EVERY_MS,
      linewrap: true,
    },
    Presets.shades_classic,
  );
  bar.start(STEPS, 0);
  return {
    update: (share) => bar.update(Math.round(share * STEPS)),
    stop: () => bar.stop(),
  };
}

/** Does some work with a progress bar, if there is a terminal to show one. */
export async function withProgress<T>(
  work: (onProgress?: (share: number) => void) => Promise<T>,
): Promise<T> {
  let bar: ProgressBar | undefined;
  try {
    return await work(
      process.stderr.isTTY ? (share) => (bar ??= startProgressBar()).update(share) : undefined,
    );
  } finally {
    bar?.stop();
  }
}
