import { setTimeout } from 'node:timers/promises';
import { firstDifference } from '../../communication/codec/compare-messages.js';
import type { PreparedWorkflow } from '../../control/workflow-run.js';
import { messageOf } from '../../platform/errors.js';
import { garble, garbledWorkflow } from './garble.js';
import { CAN_SEE_PROCESSES, lingeringProcesses } from './leftovers.js';
import { CHECK_NAMES, type CheckName, type CheckOutcome } from './outcome.js';
import { SAMPLES_FILE } from './samples.js';
import { type Assignment, loadSubject, type Subject } from './subject.js';
import { type Answers, Trial } from './trial.js';

/** A line from the checker. One with neither field is a sign of life. */
export interface Note {
  outcome?: CheckOutcome;
  warning?: string;
}

type Verdict = Omit<CheckOutcome, 'name'>;

interface Check {
  /** Throws the cause of a failure. */
  run: () => Promise<Verdict>;
  remedy: string;
  needs?: CheckName;
}

/** How long a paused AIM is watched, in real time, after as long again for what it sent on pausing. */
const PAUSE_WATCH_MS = 150;

const passed = (detail: string): Verdict => ({ status: 'passed', detail });
const skipped = (detail: string): Verdict => ({ status: 'skipped', detail });
const failed = (detail: string, remedy: string): Verdict => ({ status: 'failed', detail, remedy });

function countOf(answers: Answers): number {
  return [...answers.values()].reduce((sum, messages) => sum + messages.length, 0);
}

/** Timers that are set anew may fire once more or less, so only as many messages count as both runs have. */
function differenceBetween(expected: Answers, actual: Answers): string | undefined {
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
  private readonly subject: Subject;
  private readonly first: Trial;
  private expected: Answers = new Map();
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
    private readonly assignment: Assignment,
    private readonly tell: (note: Note) => void,
  ) {
    this.subject = loadSubject(assignment);
    this.first = new Trial(this.subject, assignment);
  }

  async checkAll(): Promise<void> {
    const causes = new Map<CheckName | undefined, string>();
    for (const name of CHECK_NAMES) {
      if (name === 'metadata') continue;
      const { run, needs, remedy } = this.checks[name];
      const cause = causes.get(needs);
      const verdict = cause ? skipped(cause) : await run().catch((error) => failed(messageOf(error), remedy));
      if (cause || verdict.status === 'failed') causes.set(name, cause ?? `${name} failed`);
      for (const warning of this.first.warnings) this.tell({ warning });
      this.tell({ outcome: { name, ...verdict } });
    }
  }

  private async checkHandshake(): Promise<Verdict> {
    await this.first.start();
    return passed('it got ready, and started');
  }

  private async checkTypes(): Promise<Verdict> {
    const [unhandled] = this.first.unhandledInputs;
    if (unhandled)
      return failed(`input ${unhandled} has no handler`, 'Add one with aim.on, or remove the port.');
    const earlier = await this.feedFirstHalf(this.first);
    this.expected = await this.feedSecondHalf(this.first);
    const { messages, areOwn } = this.subject.samples;
    const samples = `${messages.length} ${areOwn ? `samples from ${SAMPLES_FILE}` : 'generated samples'}`;
    const sent = countOf(earlier) + countOf(this.expected);
    if (sent === 0 && this.subject.graph.outputs.length > 0)
      this.tell({
        warning: `it sent nothing, so its outputs are not checked. Give samples that it answers in ${SAMPLES_FILE}`,
      });
    return passed(`it took ${samples}, and sent ${sent} messages that fit`);
  }

  private async checkStop(): Promise<Verdict> {
    await this.first.finish();
    const [left] = await lingeringProcesses(this.assignment.mark);
    if (left) throw new Error(`it left process ${left.pid} running: ${left.command}`);
    return passed(`it stopped in time${CAN_SEE_PROCESSES ? ', and left no process' : ''}`);
  }

  private async checkPause(): Promise<Verdict> {
    const answers = await this.disturbed(async (trial) => {
      await trial.step('the pause', () => trial.run.pause());
      await setTimeout(PAUSE_WATCH_MS);
      trial.takeAnswers();
      await setTimeout(PAUSE_WATCH_MS);
      const [port] = trial.takeAnswers().keys();
      if (port) throw new Error(`it went on sending on ${port} while it was paused`);
      await trial.step('the pause', () => trial.run.resume());
      await trial.pass(0, 'the pause');
    });
    return this.compare(answers, 'a pause');
  }

  private async checkSnapshot(): Promise<Verdict> {
    const { aims } = this.subject.graph;
    if (aims.some(({ program }) => program?.protocol === 'worker'))
      return skipped('a worker of its own cannot be swapped while it runs');
    let isOffered = false;
    const answers = await this.disturbed(async (trial) => {
      for (const { name, slot } of aims) {
        await trial.step('handing its state to a new instance', async () => {
          const swapped = await trial.run.swap({ aim: name, implementation: slot!.file });
          isOffered ||= swapped.aims.some(({ keptState }) => keptState);
        });
      }
    });
    if (isOffered) return this.compare(answers, 'a snapshot and a restore');
    if (answers && (await this.realDifference(answers)))
      this.tell({
        warning: 'it keeps state but offers no snapshot, so a swap or a restart changes its answers',
      });
    return skipped('it offers none');
  }

  private async checkBadMessages(): Promise<Verdict> {
    const { graph, samples } = this.subject;
    const { workflow, programs } = garbledWorkflow(graph);
    const kinds: string[] = [];
    const answers = await this.disturbed(async (trial) => {
      const garbled = garble(samples.messages);
      await trial.send(garbled, 'garbled message');
      for (const program of programs)
        await trial.step('an unknown event', () => program.sendEvent('unknown-event'));
      await trial.send(samples.badMessages, samples.areOwn ? 'bad message' : 'empty or NaN message');
      if (garbled.length > 0) kinds.push('garbled bytes');
      if (programs.length > 0) kinds.push('an unknown event');
      if (samples.badMessages.length > 0) kinds.push(samples.areOwn ? 'its badMessages' : 'empty values');
    }, workflow);
    if (kinds.length === 0) return skipped('it takes no messages');
    const survived = `it survived ${new Intl.ListFormat('en-GB').format(kinds)}`;
    // A well-typed message may change its state, so only the fact of an answer counts.
    if (countOf(this.expected) === 0 || !answers) return passed(survived);
    if (countOf(answers) === 0) throw new Error(`${survived}, but answered nothing after`);
    return passed(`${survived}, and still answers`);
  }

  private get half(): number {
    return Math.floor(this.subject.samples.messages.length / 2);
  }

  private async feedFirstHalf(trial: Trial): Promise<Answers> {
    await trial.send(this.subject.samples.messages.slice(0, this.half), 'sample');
    return trial.awaitAnswers();
  }

  private async feedSecondHalf(trial: Trial): Promise<Answers> {
    await trial.send(this.subject.samples.messages.slice(this.half), 'sample', this.half + 1);
    return trial.awaitAnswers();
  }

  /** The answers to the second half in a new run. Undefined if the AIM has ended the run by then. */
  private async disturbed(
    disturb: (trial: Trial) => Promise<void>,
    workflow: PreparedWorkflow = this.subject,
  ): Promise<Answers | undefined> {
    const trial = new Trial(workflow, this.assignment);
    try {
      await trial.start();
      await this.feedFirstHalf(trial);
      await disturb(trial);
      await trial.pass(0, 'halfway through the samples');
      trial.takeAnswers();
      return trial.isFinished ? undefined : await this.feedSecondHalf(trial);
    } finally {
      await trial.close();
    }
  }

  /** An AIM may be random, or read the time of day. So a difference counts only if undisturbed runs have none. */
  private async realDifference(answers: Answers): Promise<string | undefined> {
    const difference = differenceBetween(this.expected, answers);
    if (difference === undefined) return undefined;
    if (this.isRepeatable === undefined) {
      const again = await this.disturbed(() => Promise.resolve());
      this.isRepeatable = again !== undefined && differenceBetween(this.expected, again) === undefined;
    }
    return this.isRepeatable || countOf(answers) === 0 ? difference : undefined;
  }

  private async compare(answers: Answers | undefined, disturbance: string): Promise<Verdict> {
    if (!answers) return skipped('it ends the run before half of the samples');
    const difference = await this.realDifference(answers);
    if (difference) throw new Error(`after ${disturbance}, ${difference} as in an undisturbed run`);
    if (countOf(this.expected) === 0)
      return passed(`it survives ${disturbance}, and has no answers to compare`);
    if (this.isRepeatable === false)
      return passed(`it answers after ${disturbance}, and differently in each run`);
    return passed(`it answers the same after ${disturbance}`);
  }
}
