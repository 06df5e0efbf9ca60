// The program that the process launcher starts.
import { setFlagsFromString } from 'node:v8';
import { pino } from 'pino';
import { NatsBus } from '../communication/nats-bus.js';
import { importAim } from './load-aim.js';
import { collectNear } from './memory.js';
import { Worker } from './worker.js';

// The launcher holds our standard input open, so its end means that the controller has gone.
// This is armed before any AIM's code is loaded.
process.stdin.on('close', () => process.exit(0)).resume();

// Workers all warm up at once. With V8's usual inlining, compiling took a third of the processor in a run's first
// seconds, and made ticks late.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');

const {
  AIF_BUS_URL = '',
  AIF_RUN = '',
  AIF_WORKER = '',
  AIF_INCARNATION = '0',
  AIF_MEMORY_BYTES,
} = process.env;
if (AIF_MEMORY_BYTES) collectNear(Number(AIF_MEMORY_BYTES));

await new Worker({
  identity: { run: AIF_RUN, worker: AIF_WORKER, incarnation: Number(AIF_INCARNATION) },
  bus: await NatsBus.connect(AIF_BUS_URL, `aif worker ${AIF_WORKER}`),
  logDestination: pino.destination({ fd: 2, sync: true }),
  loadAim: importAim,
}).join();
