import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findNatsServer } from '../../aif/control/broker/broker.js';
import { WorkflowRun } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from './files.js';

export const HAS_BROKER = findNatsServer() !== undefined;
export const BUSES = HAS_BROKER ? ['inline', 'nats'] : ['inline'];
export const describeWithBroker = (name, body) =>
  HAS_BROKER ? describe(name, body) : describe.skip(`${name} (skipped: there is no nats-server)`, body);

export const input = (Name, RecordType = 'int32', more = {}) => ({
  Name,
  Direction: 'Input',
  RecordType,
  ...more,
});
export const output = (Name, RecordType = 'int32', more = {}) => ({
  Name,
  Direction: 'Output',
  RecordType,
  ...more,
});
export const descriptor = (AIM, fields = {}) => ({
  Identifier: { ImplementerID: 'test', Specification: { AIM } },
  ...fields,
});

/** A row of a Topology, as in `link('A.Out', '.Result')`. An empty AIM name means the composite itself. */
export function link(from, to, { InFlight, ...policy } = {}) {
  const end = (text) => ({ AIMName: text.split('.')[0], PortName: text.split('.')[1] });
  return { Output: end(from), Input: { ...end(to), ...policy }, InFlight };
}

/** A module whose set-up function has this body. */
export function aimModule(code) {
  const sdk = pathToFileURL(packagePath('dist/aif/sdk/index.js')).href;
  return `import { defineAim } from '${sdk}';\nexport default defineAim(async (aim) => {${code}});`;
}

/**
 * Writes a workflow and its AIMs to a new folder, and returns the workflow's path. Each AIM's `code` is the body
 * of its set-up function, `sub` adds to its row in SubAIMs, and the rest goes into its descriptor.
 */
export function writeWorkflow({ aims, links = [], files = {}, ...fields }) {
  const all = { ...files };
  for (const [name, { code = '', sub, ...own }] of Object.entries(aims)) {
    all[`${name}/aim.json`] = descriptor(name, { Implementations: [{ BinaryName: 'index.mjs' }], ...own });
    all[`${name}/index.mjs`] ??= aimModule(code);
  }
  const SubAIMs = Object.entries(aims).map(([Name, { sub }]) => ({ Name, ...sub }));
  all['workflow.json'] = descriptor('Test', { SubAIMs, Topology: links, ...fields });
  return join(folderWith(all), 'workflow.json');
}

const runs = [];
afterEach(() => Promise.all(runs.splice(0).map((run) => run.stop())));

/**
 * Creates a run that collects its outputs and logs. `until` waits for a condition on them. The run is stopped
 * after the test.
 */
export function watchRun(file, options = {}) {
  const outputs = [];
  const infos = [];
  const logs = [];
  const waiting = new Set();
  const check = () => waiting.forEach((poll) => poll());
  const run = new WorkflowRun(file, {
    home: folderWith(),
    ...options,
    onOutput(_port, message, info) {
      outputs.push(message);
      infos.push(info);
      check();
    },
    onLog(record) {
      logs.push(record);
      check();
    },
  });
  runs.push(run);
  const until = (condition) =>
    new Promise((resolve, reject) => {
      const poll = () => {
        if (!condition()) return;
        waiting.delete(poll);
        resolve(undefined);
      };
      waiting.add(poll);
      poll();
      run.result.then((result) => reject(new Error(`the run ended first: ${JSON.stringify(result)}`)));
    });
  const pidOf = (aim) => run.aims.find(({ name }) => name === aim || name.startsWith(`${aim}/`)).pid;
  const logged = (pattern) => logs.some(({ msg }) => pattern.test(msg));
  return { run, outputs, infos, logs, until, pidOf, logged };
}

/** As `watchRun`, and starts the run, which must succeed. */
export async function started(file, options) {
  const watched = watchRun(file, options);
  expect((await watched.run.start()) || (await watched.run.result).error).toBe(true);
  return watched;
}

/** Ends the input, and returns the result, which must be a completed one. */
export async function completed(run) {
  run.endInput();
  const result = await run.result;
  expect([result.status, result.error]).toEqual(['completed', undefined]);
  return result;
}

export async function runToEnd(file, options = {}) {
  const watched = watchRun(file, options);
  if ((await watched.run.start()) && watched.run.graph.inputs.length > 0) watched.run.endInput();
  return { ...watched, result: await watched.run.result };
}

/** Runs a workflow on these messages, all sent to one input, and resolves to its outputs. */
export async function answersOf(file, options, port, messages) {
  const { run, outputs } = watchRun(file, { bus: 'inline', ...options });
  if (await run.start()) {
    for (const message of messages) await run.write(port, message);
    run.endInput();
  }
  const { error } = await run.result;
  if (error) throw new Error(error.message);
  return outputs;
}

export const range = (length, from = 0) => Array.from({ length }, (_, at) => from + at);

export const readingsOf = async (run, aim) =>
  (await run.stats()).aims.find(({ name }) => name === aim).readings;

/**
 * Polls an AIM's readings until a condition holds. Each reading is a round trip to the workers, so this needs
 * no sleep.
 */
export async function untilRead(run, aim, condition) {
  for (;;) {
    const readings = await readingsOf(run, aim);
    if (readings && condition(readings)) return readings;
  }
}
