import { setTimeout } from 'node:timers/promises';
import type { RunResult } from '../../aif/index.js';
import { messageOf } from '../../aif/platform/errors.js';
import { createRandom, type Random } from '../../netcode/random.js';
import { checkPorts, checkStorage, checkTraces } from './checks.js';
import { FAULTS, pick, untilFlowing } from './faults.js';
import { Breach, until } from './processes.js';
import { Rig, type Shape } from './rig.js';

export interface RoundPlan {
  seed: number;
  number: number;
  faults: number;
  canFill: boolean;
}

export interface RoundResult {
  /** How often each was done. */
  faults: Record<string, number>;
  counts: Record<string, number>;
  /** From each fault's end until new messages got through. */
  recoveriesMs: number[];
  breach?: { kind: string; message: string };
}

const SHAPES: Shape[] = ['deployed', 'local', 'cluster'];
const TWO_AT_ONCE = 0.2;
const ORPHAN_PATIENCE_MS = 5000;

/** Each kind comes once before chance has its say. Some have a small one beside them. */
function schedule(shape: Shape, { faults, canFill }: RoundPlan, random: Random): string[][] {
  const kinds = Object.keys(FAULTS).filter(
    (kind) => FAULTS[kind]!.shapes.includes(shape) && (canFill || !FAULTS[kind]!.fillsDisk),
  );
  const urn = kinds.flatMap((kind) => Array<string>(FAULTS[kind]!.weight).fill(kind));
  const steps: string[][] = [];
  while (steps.flat().length < faults) {
    const kind = kinds.pop() ?? pick(urn, random);
    const isDouble = random() < TWO_AT_ONCE && steps.flat().length + 2 <= faults;
    steps.push(
      isDouble
        ? [
            kind,
            pick(
              urn.filter((each) => FAULTS[each]!.isSmall),
              random,
            ),
          ]
        : [kind],
    );
  }
  return steps;
}

async function expectNoOrphan(rig: Rig): Promise<void> {
  for (const service of [...rig.agents.values(), ...rig.brokers]) await service.end('SIGTERM');
  for (let waitedMs = 0; rig.processes.length > 0; waitedMs += 100) {
    if (waitedMs > ORPHAN_PATIENCE_MS)
      throw new Breach('orphan', `the processes ${rig.processes.join(', ')} are left`);
    await setTimeout(100);
  }
}

async function play(
  rig: Rig,
  plan: RoundPlan,
  result: RoundResult,
  onStep: (step: string[]) => void,
): Promise<void> {
  const { seed, number } = plan;
  const count = (kind: string): number => (result.faults[kind] = (result.faults[kind] ?? 0) + 1);
  await rig.start();
  await untilFlowing(rig, 'the run starts');
  await setTimeout(1000);
  let draws = 0;
  for (const step of schedule(rig.shape, plan, createRandom(seed, number))) {
    onStep(step);
    rig.hasOtherFault = step.length > 1;
    await Promise.all(step.map((kind) => FAULTS[kind]!.inject(rig, createRandom(seed + ++draws, number))));
    step.forEach(count);
    const fromMs = performance.now();
    await untilFlowing(rig, 'the run recovers');
    result.recoveriesMs.push(performance.now() - fromMs);
  }
  onStep(['the end']);
  // On one machine a run ends with its controller, so there it is the last fault, and no counts are left to check.
  if (rig.shape === 'local' && number % 2 === 0) {
    await rig.controller.end('SIGKILL');
    count('killed controller');
  } else {
    await until('the Sink catches up', () => rig.highest('Source', 'sent') - rig.highest('Sink', 'got') < 10);
    await rig.controller.end('SIGINT');
    const { status, aims } = JSON.parse(rig.controller.stdout) as RunResult;
    if (status !== 'stopped') throw new Breach('failed run', rig.controller.stdout.slice(-600));
    Object.assign(result.counts, checkPorts(rig, aims));
  }
  const refusedWrites = rig.witnessed('Writer', 'refused').length;
  Object.assign(result.counts, {
    writes: await checkStorage(rig),
    refusedWrites,
    traces: await checkTraces(rig),
  });
  await expectNoOrphan(rig);
}

/** Starts the workflow, does harm to it over and over, ends it, and checks all that it has left behind. */
export async function playRound(plan: RoundPlan, say: (text: string) => void): Promise<RoundResult> {
  const rig = new Rig(SHAPES[plan.number % SHAPES.length]!, plan.canFill);
  const result: RoundResult = { faults: {}, counts: {}, recoveriesMs: [] };
  const steps: string[] = [];
  const name = `round ${plan.number} (${rig.shape})`;
  try {
    await play(rig, plan, result, (step) => steps.push(step.join(' and ')));
    say(`${name}: ${plan.faults} faults, and every check held`);
  } catch (error) {
    const message = `${name}, after ${steps.slice(-3).join('; ')}: ${messageOf(error)}`;
    result.breach = { kind: error instanceof Breach ? error.kind : 'failed run', message };
    say(`${message}\n${rig.logs}`);
  } finally {
    await rig.close();
  }
  return result;
}
