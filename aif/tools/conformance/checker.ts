import { setTimeout } from 'node:timers/promises';
import { firstDifference } from '../../communication/codec/compare-messages.js';
import type { PreparedWorkflow } from '../../control/workflow-run.js';
import { messageOf } from '../../platform/errors.js';
import { type AimUnderTest, type CheckerConfig, loadAimUnderTest } from './aim-under-test.js';
import { CAN_SEE_PROCESSES, leakedProcesses } from './leaked-processes.js';
import { malformedMessages, withMalformedInputs } from './malformed-messages.js';
import { CHECK_NAMES, type CheckName, type CheckOutcome } from './outcome.js';
import { SAMPLES_FILE } from './samples.js';
import { type OutputsByPort, SteppedRun } from './stepped-run.js';

/** A line from the checker. One with neither field is a sign of life. */
export interface CheckerMessage {
  outcome?: CheckOutcome;
  warning?: string;
}

type CheckResult = Omit<CheckOutcome, 'name'>;

interface Check {
  /** Throws the cause of a failure. */
  run: () => Promise<CheckResult>;
  remedy: string;
  needs?: CheckName;
}

/** How long a paused AIM is watched, in real time, after as long again for what it sent on pausing. */
const PAUSE_WATCH_MS = 150;

const passed = (detail: string): CheckResult => ({ status: 'passed', detail });
const skipped = (detail: string): CheckResult => ({ status: 'skipped', detail });
const failed = (detail: string, remedy: string): CheckResult => ({ status: 'failed', detail, remedy });

function countMessages(outputs: OutputsByPort): number {
  return [...outputs.values()].reduce((sum, messages) => sum + messages.length, 0);
}

/** Timers that are set anew may fire once more or less, so only as many messages count as both runs have. */
function differenceBetween(expected: OutputsByPort, actual: OutputsByPort): string | undefined {
  for (const [port, messages] of expected) {
    const others = actual.get(port) ?? [];
    const length = Math.max(1, Math.min(messages.length, others.length));
    const difference = firstDifference(messages.slice(0, length), others.slice(0, length));
    if (difference)
      return `${port}${difference.path} is ${difference.actual}, and not ${difference.expected}`;
  }
  return undefined;
}

/**
 * The checks that run the AIM. A first run feeds it all the samples. Each later one disturbs it halfway through
 * them, and compares its answers to the second half with those of the first run.
 */
export class Checker {
  private readonly aimUnderTest: AimUnderTest;
  private readonly baseline: SteppedRun;
  private expected: OutputsByPort = new Map();
  private isRepeatable: boolean | undefined;

  private readonly checks: Record<Exclude<CheckName, 'metadata'>, Check> = {
    handshake: {
      run: () => this.checkHandshake(),
      remedy:
        'A module exports defineAim(...), and a program answers "hello". If it is only slow, raise --timeout.',
    },
    types: {
      run: () => this.checkTypes(),
      needs: 'handshake',
      remedy: `Mend the code or the port's type. If the samples make no sense to it, give it others in ${SAMPLES_FILE}.`,
    },
    stop: {
      run: () => this.checkStop(),
      needs: 'types',
      remedy: 'Return from "stop" soon and with no error, and end each process that it started.',
    },
    pause: {
      run: () => this.checkPause(),
      needs: 'types',
      remedy: 'Keep the state through "pause" and "resume", and take timers from the clock of the run.',
    },
    snapshot: {
      run: () => this.checkSnapshot(),
      needs: 'types',
      remedy:
        'Put all of the state in the snapshot, take all of it back in "restore", and set timers again in "start".',
    },
    'bad message': {
      run: () => this.checkBadMessages(),
      needs: 'types',
      remedy: `Log a message that makes no sense, and go on. A program answers an unknown event with "done".`,
    },
  };

  constructor(
    private readonly config: CheckerConfig,
    private readonly report: (report: CheckerMessage) => void,
  ) {
    this.aimUnderTest = loadAimUnderTest(config);
    this.baseline = new SteppedRun(this.aimUnderTest, config);
  }

  async checkAll(): Promise<void> {
    const causes = new Map<CheckName | undefined, string>();
    for (const name of CHECK_NAMES) {
      if (name === 'metadata') continue;
      const { run, needs, remedy } = this.checks[name];
      const cause = causes.get(needs);
      const result = cause ? skipped(cause) : await run().catch((error) => failed(messageOf(error), remedy));
      if (cause || result.status === 'failed') causes.set(name, cause ?? `${name} failed`);
      for (const warning of this.baseline.warnings) this.report({ warning });
      this.report({ outcome: { name, ...result } });
    }
  }

  private async checkHandshake(): Promise<CheckResult> {
    await this.baseline.start();
    return passed('it got ready, and started');
  }

  private async checkTypes(): Promise<CheckResult> {
    const [unhandled] = this.baseline.unhandledInputs;
    if (unhandled)
      return failed(`input ${unhandled} has no handler`, 'Add one with aim.on, or remove the port.');
    const earlier = await this.feedFirstHalf(this.baseline);
    this.expected = await this.feedSecondHalf(this.baseline);
    const { messages, areUserDefined } = this.aimUnderTest.samples;
    const samples = `${messages.length} ${areUserDefined ? `samples from ${SAMPLES_FILE}` : 'generated samples'}`;
    const sent = countMessages(earlier) + countMessages(this.expected);
    if (sent === 0 && this.aimUnderTest.graph.outputs.length > 0)
      this.report({
        warning: `it sent nothing, so its outputs are not checked. Give samples that it answers in ${SAMPLES_FILE}`,
      });
    return passed(`it took ${samples}, and sent ${sent} messages that fit`);
  }

  private async checkStop(): Promise<CheckResult> {
    await this.baseline.finish();
    const [left] = await leakedProcesses(this.config.mark);
    if (left) throw new Error(`it left process ${left.pid} running: ${left.command}`);
    return passed(`it stopped in time${CAN_SEE_PROCESSES ? ', and left no process' : ''}`);
  }

  private async checkPause(): Promise<CheckResult> {
    const outputs = await this.runWithDisturbance(async (run) => {
      await run.step('the pause', () => run.workflowRun.pause());
      await setTimeout(PAUSE_WATCH_MS);
      run.takeOutputs();
      await setTimeout(PAUSE_WATCH_MS);
      const [port] = run.takeOutputs().keys();
      if (port) throw new Error(`it went on sending on ${port} while it was paused`);
      await run.step('the pause', () => run.workflowRun.resume());
      await run.advanceClock(0, 'the pause');
    });
    return this.compare(outputs, 'a pause');
  }

  private async checkSnapshot(): Promise<CheckResult> {
    const { aims } = this.aimUnderTest.graph;
    if (aims.some(({ program }) => program?.protocol === 'worker'))
      return skipped('a worker of its own cannot be swapped while it runs');
    let hasSnapshot = false;
    const outputs = await this.runWithDisturbance(async (run) => {
      for (const { name, slot } of aims) {
        await run.step('handing its state to a new instance', async () => {
          const swapped = await run.workflowRun.swap({ aim: name, implementation: slot!.file });
          hasSnapshot ||= swapped.aims.some(({ keptState }) => keptState);
        });
      }
    });
    if (hasSnapshot) return this.compare(outputs, 'a snapshot and a restore');
    if (outputs && (await this.significantDifference(outputs)))
      this.report({
        warning: 'it keeps state but offers no snapshot, so a swap or a restart changes its answers',
      });
    return skipped('it offers none');
  }

  private async checkBadMessages(): Promise<CheckResult> {
    const { graph, samples } = this.aimUnderTest;
    const { workflow, programs } = withMalformedInputs(graph);
    const kinds: string[] = [];
    const outputs = await this.runWithDisturbance(async (run) => {
      const malformed = malformedMessages(samples.messages);
      await run.send(malformed, 'garbled message');
      for (const program of programs)
        await run.step('an unknown event', () => program.sendEvent('unknown-event'));
      await run.send(samples.badMessages, samples.areUserDefined ? 'bad message' : 'empty or NaN message');
      if (malformed.length > 0) kinds.push('garbled bytes');
      if (programs.length > 0) kinds.push('an unknown event');
      if (samples.badMessages.length > 0)
        kinds.push(samples.areUserDefined ? 'its badMessages' : 'empty values');
    }, workflow);
    if (kinds.length === 0) return skipped('it takes no messages');
    const survived = `it survived ${new Intl.ListFormat('en-GB').format(kinds)}`;
    // A well-typed message may change its state, so only the fact of an answer counts.
    if (countMessages(this.expected) === 0 || !outputs) return passed(survived);
    if (countMessages(outputs) === 0) throw new Error(`${survived}, but answered nothing after`);
    return passed(`${survived}, and still answers`);
  }

  private get half(): number {
    return Math.floor(this.aimUnderTest.samples.messages.length / 2);
  }

  private async feedFirstHalf(run: SteppedRun): Promise<OutputsByPort> {
    await run.send(this.aimUnderTest.samples.messages.slice(0, this.half), 'sample');
    return run.collectOutputs();
  }

  private async feedSecondHalf(run: SteppedRun): Promise<OutputsByPort> {
    await run.send(this.aimUnderTest.samples.messages.slice(this.half), 'sample', this.half + 1);
    return run.collectOutputs();
  }

  /** The answers to the second half in a new run. Undefined if the AIM has ended the run by then. */
  private async runWithDisturbance(
    disturb: (run: SteppedRun) => Promise<void>,
    workflow: PreparedWorkflow = this.aimUnderTest,
  ): Promise<OutputsByPort | undefined> {
    const run = new SteppedRun(workflow, this.config);
    try {
      await run.start();
      await this.feedFirstHalf(run);
      await disturb(run);
      await run.advanceClock(0, 'halfway through the samples');
      run.takeOutputs();
      return run.isFinished ? undefined : await this.feedSecondHalf(run);
    } finally {
      await run.close();
    }
  }

  /** An AIM may be random, or read the time of day. So a difference counts only if undisturbed runs have none. */
  private async significantDifference(outputs: OutputsByPort): Promise<string | undefined> {
    const difference = differenceBetween(this.expected, outputs);
    if (difference === undefined) return undefined;
    if (this.isRepeatable === undefined) {
      const again = await this.runWithDisturbance(() => Promise.resolve());
      this.isRepeatable = again !== undefined && differenceBetween(this.expected, again) === undefined;
    }
    return this.isRepeatable || countMessages(outputs) === 0 ? difference : undefined;
  }

  private async compare(outputs: OutputsByPort | undefined, disturbance: string): Promise<CheckResult> {
    if (!outputs) return skipped('it ends the run before half of the samples');
    const difference = await this.significantDifference(outputs);
    if (difference) throw new Error(`after ${disturbance}, ${difference} as in an undisturbed run`);
    if (countMessages(this.expected) === 0)
      return passed(`it survives ${disturbance}, and has no answers to compare`);
    if (this.isRepeatable === false)
      return passed(`it answers after ${disturbance}, and differently in each run`);
    return passed(`it answers the same after ${disturbance}`);
  }
}
