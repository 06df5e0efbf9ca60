// The entry point of a worker process, which the process launcher starts.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { pino } from 'pino';
import { NatsBus } from '../communication/bus/nats-bus.js';
import type { BrokerAccess } from './launchers/process-launcher.js';
import { importAim } from './modules/load-aim.js';
import { collectGarbageNearLimit, growHeapWhenBusy } from './worker/garbage-collection.js';
import { Worker } from './worker/worker.js';

// The launcher holds our standard input open, so its end means that the launcher has gone. This is set up before any
// AIM's code is loaded.
const lines = createInterface({ input: process.stdin }).on('close', () => process.exit(0));
const [firstLine] = (await once(lines, 'line')) as [string];
const { address, inbox } = JSON.parse(firstLine) as BrokerAccess;

const { AIF_RUN = '', AIF_WORKER = '', AIF_INCARNATION = '0', AIF_MEMORY_BYTES } = process.env;
if (AIF_MEMORY_BYTES) collectGarbageNearLimit(Number(AIF_MEMORY_BYTES));

const identity = { run: AIF_RUN, worker: AIF_WORKER, incarnation: Number(AIF_INCARNATION) };
const bus = await NatsBus.connect(address, { name: `aif worker ${AIF_WORKER}`, inbox, waiting: {} });
await new Worker({
  identity,
  bus,
  logDestination: pino.destination({ fd: 2, sync: true }),
  loadAim: importAim,
  openStreams: async (streams) =>
    (await import('./remote/services.js')).directServices(bus.connection, streams, identity.incarnation),
}).join();
// Loading makes many collections, which say nothing about the traffic.
if (!AIF_MEMORY_BYTES) growHeapWhenBusy();
