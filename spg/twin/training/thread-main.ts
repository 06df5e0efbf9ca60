// The entry point of training's worker thread.
import { parentPort } from 'node:worker_threads';
import { selectBackend } from '../layers/backend.js';
import { localTrainer, type TrainerHandle } from './threads.js';

await selectBackend('wasm');
const trainer = localTrainer();
parentPort!.on('message', (call: Parameters<TrainerHandle>) => {
  void trainer(...call).then((result) => parentPort!.postMessage(result));
});
