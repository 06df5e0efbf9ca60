// The baseline for a tick's cost: a stepped match with no runtime. The AIMs' own handlers are called in one loop,
// and pass objects directly, so nothing is checked, encoded, copied, numbered, acknowledged, metered or saved.
import { once } from 'node:events';
import { pino } from 'pino';
import { openResource } from '../../aif/access/pin.js';
import { importAim } from '../../aif/execution/modules/load-aim.js';
import { type AimNode, WORKFLOW_OUTPUT } from '../../aif/metadata/graph.js';
import { type LoadOptions, loadWorkflow } from '../../aif/metadata/load-workflow.js';
import type { Aim, Clock, Hooks, MessageInfo, Resource, Timer } from '../../aif/sdk/index.js';

type Handler = (message: unknown, info: Pick<MessageInfo, 'timeMs'>) => void;

process.on('disconnect', () => process.exit(0));
const [{ workflow, set }] = (await once(process, 'message')) as [{ workflow: string } & LoadOptions];
const { graph } = loadWorkflow(workflow, { set });

/** The handlers that read each output, by its "AIM.PORT". */
const readers = new Map<string, Handler[]>();
/** The messages that have been sent and not yet delivered. */
const calls: [Handler, unknown][] = [];
const timers: { atMs: number; run: () => unknown }[] = [];
const outputs = new Map<string, unknown>();
let nowMs = 0;
let isFinished = false;

function at(atMs: number, run: () => unknown): Timer {
  const timer = { atMs, run };
  timers.splice(timers.findLastIndex((other) => other.atMs <= atMs) + 1, 0, timer);
  return { cancel: () => void (timer.run = () => undefined) };
}

const clock: Clock = {
  mode: 'stepped',
  nowMs: () => nowMs,
  at,
  after: (delayMs, run) => at(nowMs + delayMs, run),
  every(periodMs, run, firstAtMs = nowMs + periodMs) {
    const arm = (index: number): Timer =>
      at(firstAtMs + index * periodMs, () => {
        timer = arm(index + 1);
        return run(index);
      });
    let timer = arm(0);
    return { cancel: () => timer.cancel() };
  },
};

function listen(aim: string, port: string, handle: Handler): void {
  for (const { from, to } of graph.links) {
    const output = `${from.aim}.${from.port}`;
    if (to.aim === aim && to.port === port) readers.set(output, [...(readers.get(output) ?? []), handle]);
  }
}

async function setUp(node: AimNode): Promise<Hooks> {
  const resources = new Map<string, Resource>();
  for (const [name, { absolute }] of Object.entries(node.resources))
    resources.set(name, await openResource(absolute));
  const aim: Partial<Aim> = {
    name: node.name,
    params: node.params,
    log: pino({ level: 'silent' }),
    clock,
    signal: new AbortController().signal,
    access: { open: (name) => resources.get(name) },
    on: (port, handler) => listen(node.name, port, handler as Handler),
    send: (port, message) =>
      readers.get(`${node.name}.${port}`)?.forEach((handle) => calls.push([handle, message])),
    shareInputs: () => undefined,
    lastSent: () => undefined,
    builtInPeer: (port) => node.builtInPeers?.[port],
    finish: () => (isFinished = true),
  };
  return (await (await importAim(node)).setup(aim as Aim)) ?? {};
}

function deliver(): void {
  // The clock stands still until all are delivered, and the handlers read nothing else of a message's info.
  const info = { timeMs: nowMs };
  for (const [handle, message] of calls) handle(message, info);
  calls.length = 0;
}

for (const { name } of graph.outputs) listen(WORKFLOW_OUTPUT, name, (message) => outputs.set(name, message));
const aims: Hooks[] = [];
for (const node of graph.aims) aims.push(await setUp(node));
for (const hooks of aims) await hooks.start?.();
deliver();
while (!isFinished) {
  const { atMs, run } = timers.shift()!;
  nowMs = Math.max(nowMs, atMs);
  run();
  deliver();
  if (!outputs.has('Round')) continue;
  process.send!(outputs.get('Round')!);
  outputs.delete('Round');
  await once(process, 'message');
}
for (const hooks of aims) await hooks.stop?.();
deliver();
process.send!(outputs.get('Summary')!);
