// A trainer that is called in one way, whether it is in this thread or in another.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { Trainer, type TrainingJob } from './trainer.js';

/** `start` replaces the job before. */
export type Calls = Pick<Trainer, 'train' | 'learn' | 'validate' | 'finish'> & {
  start(job: TrainingJob): void;
};

/** One call at a time. */
export type TrainerHandle = <Method extends keyof Calls>(
  method: Method,
  argument: Parameters<Calls[Method]>[0],
) => Promise<ReturnType<Calls[Method]>>;

/** On the backend that has been selected. */
export function localTrainer(): TrainerHandle {
  let trainer: Trainer;
  return async (method, argument) => {
    // It yields first, so that the other thread has its call by then, and a signal is heard.
    await setImmediate();
    if (method === 'start') trainer = new Trainer(argument as TrainingJob);
    return (method === 'start' ? undefined : trainer[method as 'train'](argument as never)) as never;
  };
}

/** On wasm, since tfjs-node runs in one thread only. It reads the dataset where that is. */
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
