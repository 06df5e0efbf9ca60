// Loading and running Graphviz would stall the controller, and with it every inline AIM.
import { parentPort, workerData } from 'node:worker_threads';
import { instance } from '@viz-js/viz';
import { layOut, type Outline } from './layout.js';
import type { Drawings } from './protocol.js';

const [viz, outline] = [await instance(), workerData as Outline];
const drawings: Drawings = { across: layOut(viz, outline, 'LR'), down: layOut(viz, outline, 'TB') };
parentPort!.postMessage(JSON.stringify(drawings));
