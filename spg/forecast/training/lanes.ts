import { Worker } from 'node:worker_threads';
import { type JobOf, type JobResults, JOBS } from './jobs.js';

export interface Allowance {
  /** When the job must be over, on the lane's clock. */
  endMs: number;
  onProgress: (share: number) => void;
}

/** Somewhere for jobs to run, one at a time. */
export interface Lane {
  run<Name extends keyof JobResults>(
    name: Name,
    job: JobOf<Name>,
    allowance: Allowance,
  ): Promise<JobResults[Name]>;
  close(): Promise<void>;
}

export interface LaneOptions {
  nowMs: () => number;
  /** Ends each job early, with its best weights so far. */
  signal?: AbortSignal;
}

export interface ThreadRequest<Name extends keyof JobResults = keyof JobResults> {
  name: Name;
  job: JobOf<Name>;
  allowedMs: number;
}

export type ThreadReport = { share: number } | { result: unknown };

/** This thread, on the backend that has been selected. */
export function localLane({ nowMs, signal }: LaneOptions): Lane {
  return {
    run(name, job, { endMs, onProgress }) {
      const startMs = nowMs();
      const timeShare = (): number =>
        signal?.aborted ? 1 : (nowMs() - startMs) / Math.max(1, endMs - startMs);
      return JOBS[name](job, { timeShare, onProgress });
    },
    close: () => Promise.resolve(),
  };
}

/** A thread of its own, on wasm, since tfjs-node runs in one thread only. It reads the dataset where that is. */
export function threadLane({ nowMs, signal }: LaneOptions): Lane {
  const stop = new Int32Array(new SharedArrayBuffer(4));
  const onAbort = (): void => void Atomics.store(stop, 0, 1);
  signal?.addEventListener('abort', onAbort);
  if (signal?.aborted) onAbort();
  const worker = new Worker(new URL('./thread.js', import.meta.url), { workerData: stop });
  const failed = new Promise<never>((_, reject) => worker.on('error', reject));
  // A failure is reported by the job that meets it.
  failed.catch(() => {});
  return {
    run(name, job, { endMs, onProgress }) {
      const done = new Promise<JobResults[typeof name]>((resolve) => {
        worker.removeAllListeners('message').on('message', (report: ThreadReport) => {
          if ('share' in report) onProgress(report.share);
          else resolve(report.result as JobResults[typeof name]);
        });
      });
      worker.postMessage({ name, job, allowedMs: endMs - nowMs() } satisfies ThreadRequest<typeof name>);
      return Promise.race([done, failed]);
    },
    async close() {
      signal?.removeEventListener('abort', onAbort);
      await worker.terminate();
    },
  };
}
