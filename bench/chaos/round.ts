import { setTimeout } from 'node:timers/promises';
import type { RunResult } from '../../aif/index.js';
import { messageOf } from '../../aif/platform/errors.js';
import { createRandom, type Random } from '../../netcode/random.js';
import { checkPorts, checkStorage, checkTraces } from './checks.js';
import { FAULTS, pick, untilFlowing } from './faults.js';
import { InvariantViolation, until } from './processes.js';
import { type DeploymentMode, TestDeployment } from './test-deployment.js';

export interface RoundPlan {
  seed: number;
  number: number;
  faults: number;
  canFill: boolean;
}

export interface RoundResult {
  /** How often each kind of fault was injected. */
  faults: Record<string, number>;
  counts: Record<string, number>;
  /** The time from the end of each fault until new messages got through. */
  recoveriesMs: number[];
  violation?: { kind: string; message: string };
}

const MODES: DeploymentMode[] = ['deployed', 'local', 'cluster'];
const OVERLAP_PROBABILITY = 0.2;
const ORPHAN_TIMEOUT_MS = 5000;

/**
 * Draws the steps of a round, each with one fault or two at once. Every kind comes once, and the rest are drawn
 * by weight.
 */
function schedule(mode: DeploymentMode, { faults, canFill }: RoundPlan, random: Random): string[][] {
  const unusedKinds = Object.entries(FAULTS)
    .filter(([, { modes, fillsDisk }]) => modes.includes(mode) && (canFill || !fillsDisk))
    .map(([kind]) => kind);
  const weighted = unusedKinds.flatMap((kind) => Array<string>(FAULTS[kind]!.weight).fill(kind));
  const overlapping = weighted.filter((kind) => FAULTS[kind]!.canOverlap);
  const steps: string[][] = [];
  let remaining = faults;
  while (remaining > 0) {
    const step = [unusedKinds.pop() ?? pick(weighted, random)];
    if (random() < OVERLAP_PROBABILITY && remaining >= 2) step.push(pick(overlapping, random));
    steps.push(step);
    remaining -= step.length;
  }
  return steps;
}

async function expectNoOrphan(deployment: TestDeployment): Promise<void> {
  for (const service of [...deployment.agents.values(), ...deployment.brokers]) await service.end('SIGTERM');
  for (let waitedMs = 0; deployment.processes.length > 0; waitedMs += 100) {
    if (waitedMs > ORPHAN_TIMEOUT_MS)
      throw new InvariantViolation('orphan', `the processes ${deployment.processes.join(', ')} are left`);
    await setTimeout(100);
  }
}

async function injectAndCheck(
  deployment: TestDeployment,
  plan: RoundPlan,
  result: RoundResult,
  onStep: (step: string[]) => void,
): Promise<void> {
  const { seed, number } = plan;
  const count = (kind: string): void => {
    result.faults[kind] = (result.faults[kind] ?? 0) + 1;
  };
  await deployment.start();
  await untilFlowing(deployment, 'the run starts');
  await setTimeout(1000);
  let draws = 0;
  for (const step of schedule(deployment.mode, plan, createRandom(seed, number))) {
    onStep(step);
    deployment.hasOtherFault = step.length > 1;
    await Promise.all(
      step.map((kind) => FAULTS[kind]!.inject(deployment, createRandom(seed + ++draws, number))),
    );
    step.forEach(count);
    const fromMs = performance.now();
    await untilFlowing(deployment, 'the run recovers');
    result.recoveriesMs.push(performance.now() - fromMs);
  }
  onStep(['the end']);
  // A local run ends with its controller, so that fault can only come last, and leaves no message counts to check.
  if (deployment.mode === 'local' && number % 2 === 0) {
    await deployment.controller.end('SIGKILL');
    count('killed controller');
  } else {
    await until(
      'the Sink catches up',
      () => deployment.maxLogged('Source', 'sent') - deployment.maxLogged('Sink', 'got') < 10,
    );
    await deployment.controller.end('SIGINT');
    const { status, aims } = JSON.parse(deployment.controller.stdout) as RunResult;
    if (status !== 'stopped')
      throw new InvariantViolation('failed run', deployment.controller.stdout.slice(-600));
    Object.assign(result.counts, checkPorts(deployment, aims));
  }
  const refusedWrites = deployment.loggedEvents('Writer', 'refused').length;
  Object.assign(result.counts, {
    writes: await checkStorage(deployment),
    refusedWrites,
    traces: await checkTraces(deployment),
  });
  await expectNoOrphan(deployment);
}

/** Starts the workflow, injects one fault after another, stops it, and checks everything that it has left behind. */
export async function runRound(plan: RoundPlan, log: (text: string) => void): Promise<RoundResult> {
  const deployment = new TestDeployment(MODES[plan.number % MODES.length]!, plan.canFill);
  const result: RoundResult = { faults: {}, counts: {}, recoveriesMs: [] };
  const steps: string[] = [];
  const name = `round ${plan.number} (${deployment.mode})`;
  try {
    await injectAndCheck(deployment, plan, result, (step) => steps.push(step.join(' and ')));
    log(`${name}: ${plan.faults} faults, and every check held`);
  } catch (error) {
    const message = `${name}, after ${steps.slice(-3).join('; ')}: ${messageOf(error)}`;
    result.violation = { kind: error instanceof InvariantViolation ? error.kind : 'failed run', message };
    log(`${message}\n${deployment.logs}`);
  } finally {
    await deployment.close();
  }
  return result;
}
