// The faults that the chaos test injects.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openResource } from '../../aif/access/pin.js';
import { messageOf } from '../../aif/platform/errors.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openModel } from '../../aif/storage/models.js';
import { signalIfAlive } from '../../aif/tools/conformance/leaked-processes.js';
import type { Random } from '../../netcode/random.js';
import { InvariantViolation, until } from './processes.js';
import { AIMS, type DeploymentMode, type TestDeployment } from './test-deployment.js';

export interface Fault {
  modes: DeploymentMode[];
  /** How likely the fault is to be drawn, relative to the others. */
  weight: number;
  /** Whether it may be injected while another fault is under way. */
  canOverlap?: boolean;
  fillsDisk?: boolean;
  /** Resolves once the fault is over, and whatever an operator would restart has been restarted. */
  inject(deployment: TestDeployment, random: Random): Promise<void>;
}

const ALL_MODES: DeploymentMode[] = ['local', 'deployed', 'cluster'];
const REMOTE_MODES: DeploymentMode[] = ['deployed', 'cluster'];

export function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)]!;
}

/** Returns a function that signals the AIM's latest process, provided that its id still belongs to this round. */
function signalWorker(deployment: TestDeployment, aim: string): (signal: NodeJS.Signals) => void {
  const pid = deployment.loggedEvents(aim, 'pid').at(-1)![0]!;
  return (signal) => {
    if (deployment.processes.includes(pid)) signalIfAlive(pid, signal);
  };
}

/** Waits until messages that are sent after this call reach both ends of the workflow. */
export async function untilFlowing(deployment: TestDeployment, what: string): Promise<void> {
  const from = deployment.maxLogged('Source', 'sent') + 5;
  await until(what, () => {
    if (!deployment.controller.isRunning && deployment.controller.status !== null)
      throw new InvariantViolation('failed run', `${what}: ${deployment.controller.stdout.slice(-600)}`);
    return ['Sink', 'Sampler'].every((aim) => deployment.maxLogged(aim, 'got') > from);
  });
}

/**
 * Runs `disturb` while a process saves one model after another, kills that process, and checks that the model
 * still opens.
 */
async function disturbSaving(deployment: TestDeployment, disturb: () => Promise<void>): Promise<void> {
  const folder = join(deployment.disk.path, 'saved');
  const script = `import { randomBytes } from 'node:crypto'; import { rmSync } from 'node:fs';
    const [, module, folder] = process.argv, { saveModel } = await import(module);
    rmSync(folder, { recursive: true, force: true });
    for (let saved = 0; saved < 60; await new Promise((resolve) => setTimeout(resolve, 2)))
      await saveModel(folder, { 'a.bin': randomBytes(2e5), 'b.bin': randomBytes(2e5) }).then(() => console.log(++saved), () => {});`;
  const saver = deployment
    .createProcess('saver', [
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
    throw new InvariantViolation('corrupt file', messageOf(error));
  }
}

export const FAULTS: Record<string, Fault> = {
  'killed worker': {
    modes: ALL_MODES,
    weight: 8,
    canOverlap: true,
    inject: (deployment, random) => Promise.resolve(signalWorker(deployment, pick(AIMS, random))('SIGKILL')),
  },
  // Some workers resume before the liveness timeout, and some after it, when their replacement may be starting.
  'frozen worker': {
    modes: ALL_MODES,
    weight: 4,
    canOverlap: true,
    async inject(deployment, random) {
      const signal = signalWorker(deployment, pick(AIMS, random));
      signal('SIGSTOP');
      await setTimeout(200 + 3300 * random());
      signal('SIGCONT');
    },
  },
  'killed aif worker': {
    modes: REMOTE_MODES,
    weight: 2,
    async inject(deployment, random) {
      const agent = deployment.agents.get(pick(AIMS, random))!;
      await agent.end(random() < 0.5 ? 'SIGKILL' : 'SIGTERM');
      agent.start();
    },
  },
  'restarted broker': {
    modes: ['local', 'deployed'],
    weight: 4,
    async inject({ brokers: [broker] }, random) {
      await broker!.end('SIGKILL');
      await setTimeout(1000 * random());
      broker!.start();
    },
  },
  'lost cluster node': {
    modes: ['cluster'],
    weight: 4,
    async inject(deployment, random) {
      const node = pick(deployment.brokers, random);
      await node.end('SIGKILL');
      await untilFlowing(deployment, 'the run goes on with two nodes');
      node.stderr = '';
      node.start();
      await until('the node is back', () => node.stderr.includes('Server is ready'));
      await setTimeout(1500);
    },
  },
  'killed controller': {
    modes: REMOTE_MODES,
    weight: 2,
    async inject(deployment) {
      const { controller } = deployment;
      await controller.end('SIGKILL');
      // A worker that the other fault has killed stays dead until there is a controller.
      if (!deployment.hasOtherFault) await untilFlowing(deployment, 'the workers go on with no controller');
      controller.stderr = '';
      controller.start();
      await until('the controller takes its workers back', () =>
        controller.stderr.includes('Took the run over'),
      );
    },
  },
  'full disk': {
    modes: ['local', 'deployed'],
    weight: 2,
    fillsDisk: true,
    async inject(deployment, random) {
      const leftBytes = Math.floor(300_000 * random());
      const lastingMs = 400 + 800 * random();
      await disturbSaving(deployment, async () => {
        deployment.disk.fill(leftBytes);
        await setTimeout(lastingMs);
      });
      deployment.disk.free();
      if (deployment.mode === 'local') return;
      // nats-server turns JetStream off when its disk is full, until it is restarted.
      await deployment.brokers[0]!.end('SIGKILL');
      deployment.brokers[0]!.start();
    },
  },
  'killed while saving a model': {
    modes: ['local'],
    weight: 1,
    inject: (deployment, random) => disturbSaving(deployment, () => setTimeout(200 * random())),
  },
};
