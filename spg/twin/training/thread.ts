// The program of training's second thread.
import { parentPort } from 'node:worker_threads';
import { selectBackend } from '../backend.js';
import { type Call, localTrainer } from './threads.js';

await selectBackend('wasm');
const trainer = localTrainer();
parentPort!.on('message', ({ method, argument }: Call) => {
  void trainer[method](argument as never).then((result) => parentPort!.postMessage(result));
});
