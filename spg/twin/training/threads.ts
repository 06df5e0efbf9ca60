// A trainer that is called in one way, whether it is in this thread or in another.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { type DrawnBatch, type TrainedNetwork, Trainer, type TrainingJob } from './trainer.js';

/** One call at a time. `start` replaces the job before. */
export interface TrainerHandle {
  start(job: TrainingJob): Promise<void>;
  train(steps: number): Promise<DrawnBatch[]>;
  learn(drawn: DrawnBatch[]): Promise<void>;
  validate(spots: number): Promise<number[]>;
  finish(spots: number): Promise<TrainedNetwork[]>;
}

export interface Call {
  method: keyof TrainerHandle;
  argument: unknown;
}

/** On the backend that has been selected. */
export function localTrainer(): TrainerHandle {
  let trainer: Trainer;
  // It yields first, so that the other thread has its call by then, and a signal is heard.
  const soon = <Result>(work: () => Result): Promise<Result> => setImmediate().then(work);
  return {
    start: (job) => soon(() => void (trainer = new Trainer(job))),
    train: (steps) => soon(() => trainer.train(steps)),
    learn: (drawn) => soon(() => trainer.learn(drawn)),
    validate: (spots) => soon(() => trainer.validate(spots)),
    finish: (spots) => soon(() => trainer.finish(spots)),
  };
}

/** On wasm, since tfjs-node runs in one thread only. It reads the dataset where that is. */
export function threadTrainer(): TrainerHandle & { close(): Promise<unknown> } {
  const worker = new Worker(new URL('./thread.js', import.meta.url));
  const failed = once(worker, 'error').then(([error]) => Promise.reject(error as Error));
  // A failure is reported by the call that meets it.
  failed.catch(() => {});
  async function call<Result>(method: Call['method'], argument: unknown): Promise<Result> {
    worker.postMessage({ method, argument } satisfies Call);
    return (await Promise.race([once(worker, 'message'), failed]))[0] as Result;
  }
  return {
    start: (job) => call('start', job),
    train: (steps) => call('train', steps),
    learn: (drawn) => call('learn', drawn),
    validate: (spots) => call('validate', spots),
    finish: (spots) => call('finish', spots),
    close: () => worker.terminate(),
  };
}
