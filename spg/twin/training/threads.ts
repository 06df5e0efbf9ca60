// One asynchronous interface to a trainer, whether it runs in this thread or in a worker thread.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { Trainer, type TrainingJob } from './trainer.js';

/** `start` discards any earlier job. */
type TrainerCalls = Pick<Trainer, 'train' | 'trainOn' | 'validate' | 'finish'> & {
  start(job: TrainingJob): void;
};

/** Calls one of the trainer's methods. A call must end before the next begins. */
export type TrainerHandle = <Method extends keyof TrainerCalls>(
  method: Method,
  argument: Parameters<TrainerCalls[Method]>[0],
) => Promise<ReturnType<TrainerCalls[Method]>>;

/** A trainer in this thread, on the backend that has been selected. */
export function localTrainer(): TrainerHandle {
  let trainer: Trainer;
  return async (method, argument) => {
    // Yielding first lets the other thread's call be sent, and lets Ctrl-C be handled.
    await setImmediate();
    if (method !== 'start') return trainer[method as 'train'](argument as never) as never;
    trainer = new Trainer(argument as TrainingJob);
    return undefined as never;
  };
}

/**
 * A trainer in a worker thread. It uses wasm, since tfjs-node runs in one thread only. The dataset is shared, not
 * copied.
 */
export function threadTrainer(): [TrainerHandle, Worker] {
  const worker = new Worker(new URL('./thread-main.js', import.meta.url));
  const failed = once(worker, 'error').then(([error]) => Promise.reject(error as Error));
  // A failure is reported by the call that meets it.
  failed.catch(() => {});
  const call: TrainerHandle = async (...message) => {
    worker.postMessage(message);
    return (await Promise.race([once(worker, 'message'), failed]))[0] as never;
  };
  return [call, worker];
}
