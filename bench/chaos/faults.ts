import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openResource } from '../../aif/access/pin.js';
import { messageOf } from '../../aif/platform/errors.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openModel } from '../../aif/storage/models.js';
import type { Random } from '../../netcode/random.js';
import { Breach, until } from './processes.js';
import { AIMS, type Rig, type Shape, signalIfAlive } from './rig.js';

export interface Fault {
  shapes: Shape[];
  weight: number;
  /** Whether another may be under way at the same time. */
  isSmall?: boolean;
  fillsDisk?: boolean;
  /** Resolves when it has been done, and what a user would start again has been. */
  inject(rig: Rig, random: Random): Promise<void>;
}

const ALL: Shape[] = ['local', 'deployed', 'cluster'];
const REMOTE: Shape[] = ['deployed', 'cluster'];

export function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)]!;
}

/** Of the AIM's latest process, if that is still one of the round's. */
function signalWorker(rig: Rig, aim: string): (signal: NodeJS.Signals) => void {
  const pid = rig.witnessed(aim, 'pid').at(-1)![0]!;
  return (signal) => void (rig.processes.includes(pid) && signalIfAlive(pid, signal));
}

/** Messages that are sent from now on get through. */
export async function untilFlowing(rig: Rig, what: string): Promise<void> {
  const from = rig.highest('Source', 'sent') + 5;
  await until(what, () => {
    if (!rig.controller.isRunning && rig.controller.status !== null)
      throw new Breach('failed run', `${what}: ${rig.controller.stdout.slice(-600)}`);
    return ['Sink', 'Sampler'].every((aim) => rig.highest(aim, 'got') > from);
  });
}

/** Saves one model after another until it is killed. Whatever happens to it, the folder must open. */
async function disturbSaving(rig: Rig, disturb: () => Promise<void>): Promise<void> {
  const folder = join(rig.disk.path, 'saved');
  const script = `import { randomBytes } from 'node:crypto'; import { rmSync } from 'node:fs';
    const [, module, folder] = process.argv, { saveModel } = await import(module);
    rmSync(folder, { recursive: true, force: true });
    for (let saved = 0; saved < 60; await new Promise((resolve) => setTimeout(resolve, 2)))
      await saveModel(folder, { 'a.bin': randomBytes(2e5), 'b.bin': randomBytes(2e5) }).then(() => console.log(++saved), () => {});`;
  const saver = rig
    .service('saver', [
      process.execPath,
      '--input-type=module',
      '-e',
      script,
      packagePath('dist/aif/storage/models.js'),
      folder,
    ])
    .start();
  await until('a model is saved', () => saver.stdout !== '');
  await disturb();
  await saver.end('SIGKILL');
  try {
    const model = await openModel(await openResource(folder));
    await Promise.all(['a.bin', 'b.bin'].map((file) => model.read(file)));
  } catch (error) {
    throw new Breach('corrupt file', messageOf(error));
  }
}

export const FAULTS: Record<string, Fault> = {
  'killed worker': {
    ...{ shapes: ALL, weight: 8, isSmall: true },
    inject: (rig, random) => Promise.resolve(signalWorker(rig, pick(AIMS, random))('SIGKILL')),
  },
  // Some thaw before their liveness check and some after, when their successor may be starting.
  'frozen worker': {
    ...{ shapes: ALL, weight: 4, isSmall: true },
    async inject(rig, random) {
      const signal = signalWorker(rig, pick(AIMS, random));
      signal('SIGSTOP');
      await setTimeout(200 + 3300 * random());
      signal('SIGCONT');
    },
  },
  'killed aif worker': {
    ...{ shapes: REMOTE, weight: 2 },
    async inject(rig, random) {
      const agent = rig.agents.get(pick(AIMS, random))!;
      await agent.end(random() < 0.5 ? 'SIGKILL' : 'SIGTERM');
      agent.start();
    },
  },
  'restarted broker': {
    ...{ shapes: ['local', 'deployed'], weight: 4 },
    async inject({ brokers: [broker] }, random) {
      await broker!.end('SIGKILL');
      await setTimeout(1000 * random());
      broker!.start();
    },
  },
  'lost cluster node': {
    ...{ shapes: ['cluster'], weight: 4 },
    async inject(rig, random) {
      const node = pick(rig.brokers, random);
      await node.end('SIGKILL');
      await untilFlowing(rig, 'the run goes on with two nodes');
      node.stderr = '';
      node.start();
      await until('the node is back', () => node.stderr.includes('Server is ready'));
      await setTimeout(1500);
    },
  },
  'killed controller': {
    ...{ shapes: REMOTE, weight: 2 },
    async inject(rig) {
      const { controller } = rig;
      await controller.end('SIGKILL');
      // A worker that the other fault has killed stays dead until there is a controller.
      if (!rig.hasOtherFault) await untilFlowing(rig, 'the workers go on with no controller');
      controller.stderr = '';
      controller.start();
      await until('the controller takes its workers back', () =>
        controller.stderr.includes('Took the run over'),
      );
    },
  },
  'full disk': {
    ...{ shapes: ['local', 'deployed'], weight: 2, fillsDisk: true },
    async inject(rig, random) {
      const [leftBytes, lastingMs] = [Math.floor(300_000 * random()), 400 + 800 * random()];
      await disturbSaving(rig, async () => {
        rig.disk.fill(leftBytes);
        await setTimeout(lastingMs);
      });
      rig.disk.free();
      if (rig.shape === 'local') return;
      // nats-server turns JetStream off when its disk is full, until it is restarted.
      await rig.brokers[0]!.end('SIGKILL');
      rig.brokers[0]!.start();
    },
  },
  'killed while saving a model': {
    ...{ shapes: ['local'], weight: 1 },
    inject: (rig, random) => disturbSaving(rig, () => setTimeout(200 * random())),
  },
};
