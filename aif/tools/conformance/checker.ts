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

/** One line from the checker process to its parent. A message with neither field is a heartbeat. */
export interface CheckerMessage {
  outcome?: CheckOutcome;
  warning?: string;
}

type CheckResult = Omit<CheckOutcome, 'name'>;

interface Check {
  /** May fail by throwing. The error's message then becomes the detail, beside `remedy`. */
  run: () => Promise<CheckResult>;
  remedy: string;
  /** This check is skipped if that one has failed. */
  needs?: CheckName;
}

/** In real time. After a pause we wait this long for outputs in flight, and as long again to see that no more come. */
const PAUSE_WATCH_MS = 150;

const passed = (detail: string): CheckResult => ({ status: 'passed', detail });
const skipped = (detail: string): CheckResult => ({ status: 'skipped', detail });
const failed = (detail: string, remedy: string): CheckResult => ({ status: 'failed', detail, remedy });

function countMessages(outputs: OutputsByPort): number {
  return [...outputs.values()].reduce((sum, messages) => sum + messages.length, 0);
}

/**
 * Timers that were set again may fire once more or once less, so only as many messages as both runs have are
 * compared.
 */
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
 * Runs the conformance checks that need a running AIM. A baseline run feeds it all the samples. Each later run disturbs
 * it halfway through them, and compares its outputs for the second half with those of the baseline.
 */
export class Checker {
  private readonly aimUnderTest: AimUnderTest;
  private readonly baseline: SteppedRun;
  /** The baseline's outputs for the second half of the samples. */
  private expected: OutputsByPort = new Map();
  /** Whether two undisturbed runs give the same outputs. It is only measured once a difference has been seen. */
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
      remedy: `Fix the code or the port's type. If the samples make no sense to it, give it others in ${SAMPLES_FILE}.`,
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
    private readonly report: (message: CheckerMessage) => void,
  ) {
    this.aimUnderTest = loadAimUnderTest(config);
    this.baseline = new SteppedRun(this.aimUnderTest, config);
  }

  async checkAll(): Promise<void> {
    /** For each check that failed or was skipped for a failure, why the checks that need it are skipped. */
    const skipReasons = new Map<CheckName, string>();
    for (const name of CHECK_NAMES) {
      if (name === 'metadata') continue;
      const { run, needs, remedy } = this.checks[name];
      const skipReason = needs && skipReasons.get(needs);
      const result = skipReason
        ? skipped(skipReason)
        : await run().catch((error) => failed(messageOf(error), remedy));
      if (skipReason) skipReasons.set(name, skipReason);
      else if (result.status === 'failed') skipReasons.set(name, `${name} failed`);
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
    const [leaked] = await leakedProcesses(this.config.mark);
    if (leaked) throw new Error(`it left process ${leaked.pid} running: ${leaked.command}`);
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
    // A bad message that is well typed may change the AIM's state, so we check only that it still sends something.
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

  /**
   * Starts a new run, disturbs it halfway through the samples, and returns its outputs for the second half. It
   * returns undefined if the AIM has ended the run by then.
   */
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

  /** An AIM may be random or read the time of day, so a difference counts only if two undisturbed runs have none. */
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
