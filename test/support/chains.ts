import { dirname, join } from 'node:path';

import { folderWith } from './files.js';
import { aimModule, input, link, output, range, writeWorkflow } from './workflows.js';

export const Ports = [input('In'), output('Out')];

/** A workflow that passes its input through these AIMs in turn. */
export function through(aims, fields = {}) {
  const names = Object.keys(aims);
  const producers = ['.In', ...names.map((name) => `${name}.Out`)];
  const readers = [...names.map((name) => `${name}.In`), '.Out'];
  const links = producers.map((producer, at) => link(producer, readers[at]));
  return writeWorkflow({ Ports, aims, links, ...fields });
}

export const relay = { Ports, code: `aim.on('In', (n) => aim.send('Out', n));` };

/** Its output depends on every input so far, so any loss, repeat or lost state shows. */
export const summer = {
  Ports,
  RestartLimit: 5,
  code: `let sum = 0;
    aim.on('In', (n) => { sum += n; aim.send('Out', sum); });
    return { snapshot: () => new Map([['sum', sum]]), async restore(state) { await aim.storage.list(); sum = state.get('sum'); } };`,
};

export const runningSums = (count) => range(count).map((n) => (n * (n + 1)) / 2);

/** The folder of one of the AIMs that `writeWorkflow` wrote. */
export const folderOf = (workflow, aim) => join(dirname(workflow), aim);

/** A module with no descriptor, whose set-up has this body. */
export function moduleOf(code) {
  const text = aimModule(code);
  return join(folderWith({ 'other.mjs': text }), 'other.mjs');
}

export async function writeAll(run, numbers, port = 'In') {
  for (const n of numbers) await run.write(port, n);
}

/** Blocks the thread, as a heavy computation does. */
export const busyFor = (durationMs) =>
  `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${durationMs});`;
