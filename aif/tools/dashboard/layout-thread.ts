// Loading and running Graphviz would stall the controller, and with it every inline AIM.
import { parentPort, workerData } from 'node:worker_threads';
import { instance } from '@viz-js/viz';
import { layOut, type LayoutInput } from './layout.js';
import type { Drawings } from './protocol.js';

const [viz, input] = [await instance(), workerData as LayoutInput];
const drawings: Drawings = { across: layOut(viz, input, 'LR'), down: layOut(viz, input, 'TB') };
parentPort!.postMessage(JSON.stringify(drawings));
