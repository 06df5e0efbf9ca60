// One asynchronous interface to a trainer, whether it runs in this thread or in a worker thread.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { type AuditJob, type AuditNetwork, AuditTrainer } from './audit/audit-trainer.js';
import { Trainer, type TrainingJob } from './trainer.js';

/** `start` and `startAudit` each discard any earlier job of their kind. */
interface TrainerCalls extends Pick<Trainer, 'train' | 'trainOn' | 'validate' | 'finish'> {
  start(job: TrainingJob): void;
  startAudit(job: AuditJob): void;
  trainAudit(steps: number): void;
  validateAudit(): void;
  finishAudit(): AuditNetwork[];
}

/** Calls one of the trainer's methods. A call must end before the next begins. */
export type TrainerHandle = <Method extends keyof TrainerCalls>(
  method: Method,
  argument: Parameters<TrainerCalls[Method]>[0],
) => Promise<ReturnType<TrainerCalls[Method]>>;

/** The motion network trains in this thread, and all other networks in a worker thread. */
export interface Trainers {
  motion: TrainerHandle;
  others: TrainerHandle;
}

/** A trainer in this thread, on the backend that has been selected. */
export function localTrainer(): TrainerHandle {
  let trainer: Trainer;
  let auditTrainer: AuditTrainer;
  const calls: TrainerCalls = {
    start: (job) => void (trainer = new Trainer(job)),
    train: (steps) => trainer.train(steps),
    trainOn: (batches) => trainer.trainOn(batches),
    validate: (count) => trainer.validate(count),
    finish: (count) => trainer.finish(count),
    startAudit: (job) => void (auditTrainer = new AuditTrainer(job)),
    trainAudit: (steps) => auditTrainer.train(steps),
    validateAudit: () => auditTrainer.validate(),
    finishAudit: () => auditTrainer.finish(),
  };
  return async (method, argument) => {
    // Yielding first lets the other thread's call be sent, and lets Ctrl-C be handled.
    await setImmediate();
    return calls[method as 'train'](argument as never) as never;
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
