// The program of a lane's thread.
import { parentPort, workerData } from 'node:worker_threads';
import { selectBackend } from '../../learning/backend.js';
import { type JobResults, JOBS } from './jobs.js';
import type { ThreadReport, ThreadRequest } from './lanes.js';

const stop = workerData as Int32Array;
const report = (message: ThreadReport): void => parentPort!.postMessage(message);

await selectBackend('wasm');
parentPort!.on('message', <Name extends keyof JobResults>({ name, job, allowedMs }: ThreadRequest<Name>) => {
  const startMs = performance.now();
  const timeShare = (): number =>
    Atomics.load(stop, 0) ? 1 : (performance.now() - startMs) / Math.max(1, allowedMs);
  void JOBS[name](job, { timeShare, onProgress: (share) => report({ share }) }).then((result) =>
    report({ result }),
  );
});
