import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Graph } from '../../metadata/graph.js';
import { RunError } from '../../platform/errors.js';
import { packagePath } from '../../platform/paths.js';
import { toLayoutInput } from './layout.js';

/** The time that a layout takes grows steeply with its size. */
export const MAX_DRAWN_ELEMENTS = 300;

/** Lays out a run's graph in a worker thread, and returns its `Drawings` as JSON. `signal` ends the thread early. */
export async function drawGraph({ aims, links }: Graph, signal: AbortSignal): Promise<string> {
  const workerData = toLayoutInput(
    aims.map(({ name }) => name),
    links,
  );
  if (workerData.boxes.length + workerData.arrows.length > MAX_DRAWN_ELEMENTS)
    throw new RunError(
      `This graph has over ${MAX_DRAWN_ELEMENTS} boxes and arrows, too many to draw here. Use "aif graph".`,
    );
  const thread = new Worker(packagePath('dist/aif/tools/dashboard/layout-thread.js'), {
    workerData,
    execArgv: [],
  });
  // An error that comes after `signal` has no other listener, and would crash the process.
  thread.on('error', () => undefined);
  try {
    return ((await once(thread, 'message', { signal })) as [string])[0];
  } finally {
    void thread.terminate();
  }
}
