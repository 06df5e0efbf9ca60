// The worker thread that lays out a graph. On the main thread, Graphviz would stall the controller and every inline
// AIM.
import { parentPort, workerData } from 'node:worker_threads';
import { instance } from '@viz-js/viz';
import { layOut, type LayoutInput } from './layout.js';
import type { Drawings } from './protocol.js';

const viz = await instance();
const input = workerData as LayoutInput;
const drawings: Drawings = { across: layOut(viz, input, 'LR'), down: layOut(viz, input, 'TB') };
parentPort!.postMessage(JSON.stringify(drawings));
