import { basename } from 'node:path';
import type { AimProgram, Supervision } from '../../metadata/graph.js';
import { codeOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { Aim } from '../aim.js';
import { type Child, ChildProcesses } from '../launchers/child-processes.js';
import { Action, quote } from './action.js';
import { printObject } from './json-form.js';
import { type OutputLine, readLines } from './lines.js';
import { startProgram } from './start-program.js';

export const MAX_LINE_BYTES = 64 * 1024 * 1024;
const MAX_LOG_LINE_BYTES = 16 * 1024;
/** How much of its standard error is shown when a program dies. */
const TAIL_LINES = 15;
/**
 * The liveness timeout is counted in checks, not in time, so that a worker that was itself busy does not blame its
 * program.
 */
const SILENT_CHECKS = 10;

const HOW_TO_ANSWER = 'It must answer each event with a "done" line, and flush its standard output.';

/** The members of an event, each printed as JSON already. */
export type EventFields = Record<string, string>;

interface OpenEvent {
  id: number;
  name: string;
  resolve(): void;
  reject(error: unknown): void;
}

/** Runs a program, and sends it one event at a time. Every action except `done` is passed to `perform`. */
export class StdioSession {
  /** Whether the program has exited cleanly, which it may do after the `stop` event or its own `finish` action. */
  hasExited = false;
  /** How many actions the program has written since the latest event was sent. */
  actionCount = 0;

  private readonly child: Child;
  private readonly enqueue = createSerialQueue();
  private readonly stderrTail: string[] = [];
  private open: OpenEvent | undefined;
  private eventCount = 0;
  private silentChecks = 0;
  private isPerforming = false;
  private mayExit = false;
  private failure: Error | undefined;

  constructor(
    private readonly aim: Aim,
    private readonly program: AimProgram,
    limits: Supervision,
    private readonly livenessMs: number,
    private readonly perform: (action: Action) => unknown,
  ) {
    aim.signal.throwIfAborted();
    // The reaper of `ChildProcesses` ends the program even if this process gets SIGKILL.
    const children = new ChildProcesses();
    const { child, remedy } = startProgram(children, program, limits);
    this.child = child;
    const livenessTimer = setInterval(() => this.checkSilence(), livenessMs / SILENT_CHECKS);
    aim.signal.addEventListener('abort', () => {
      clearInterval(livenessTimer);
      void children.close();
      this.fail(new Error('it has been ended'));
    });
    const { stdout, stderr } = this.child.process;
    Promise.all([
      this.child.ended,
      this.read(stdout, MAX_LINE_BYTES, (line) => this.onOutput(line)),
      this.read(stderr, MAX_LOG_LINE_BYTES, (line) => this.onLog(line)),
    ])
      .then(([reason, isAllRead]) =>
        this.onExit(this.child.process.pid ? reason : `${reason}. ${remedy}`, isAllRead),
      )
      .catch((error: Error) => this.fail(error));
  }

  /** Resolves when the program is done with the event. */
  sendEvent(name: string, fields: EventFields = {}): Promise<void> {
    return this.enqueue(
      () =>
        new Promise((resolve, reject) => {
          if (this.failure) return reject(this.failure);
          const id = ++this.eventCount;
          this.open = { id, name, resolve, reject };
          this.silentChecks = 0;
          this.actionCount = 0;
          this.mayExit ||= name === 'stop';
          if (this.hasExited) return this.completeForExitedProgram();
          const head = { event: JSON.stringify(name), id: String(id), nowMs: String(this.aim.clock.nowMs()) };
          this.write(printObject(Object.entries({ ...head, ...fields })));
        }),
    );
  }

  /** Answers a request. While an event is open no other is sent, so this is the next line that the program reads. */
  async reply(action: Action, answer: () => Promise<unknown>): Promise<void> {
    if (!this.open) throw new Error(`it asked to "${action.name}" between events. Ask before "done".`);
    this.write(JSON.stringify({ reply: (await answer()) ?? null }));
  }

  private write(line: string): void {
    this.child.process.stdin.write(`${line}\n`);
  }

  /** Resolves to whether the stream was read to its end. An ended program's pipes are closed soon, read or not. */
  private async read(
    stream: AsyncIterable<Buffer>,
    maxBytes: number,
    handle: (line: OutputLine) => unknown,
  ): Promise<boolean> {
    try {
      for await (const line of readLines(stream, maxBytes)) if (!this.failure) await handle(line);
      return true;
    } catch (error) {
      if (codeOf(error) === 'ERR_STREAM_PREMATURE_CLOSE') return false;
      throw error;
    }
  }

  private async onOutput({ text, isCut }: OutputLine): Promise<void> {
    if (isCut) {
      throw new Error(`it wrote a line of over ${MAX_LINE_BYTES} bytes, which is the limit: ${quote(text)}`);
    }
    const action = Action.parse(text);
    if (!action) return this.onPlainText(text);
    this.silentChecks = 0;
    if (action.name === 'done') return this.onDone(action.required('id', 'number'));
    this.mayExit ||= action.name === 'finish';
    this.actionCount++;
    this.isPerforming = true;
    await this.perform(action);
    this.isPerforming = false;
  }

  private onPlainText(text: string): void {
    if (text.trim() === '') return;
    this.aim.log.warn(
      `its standard output is for actions alone. Print this to standard error: ${quote(text)}`,
    );
  }

  private onDone(id: number): void {
    const { open } = this;
    if (open?.id !== id) {
      const state = open ? `the open one is ${open.id} ("${open.name}")` : 'none is open';
      throw new Error(`it said "done" for event ${id}, but ${state}. Say it once for each event.`);
    }
    this.open = undefined;
    open.resolve();
  }

  private onLog({ text, isCut }: OutputLine): void {
    this.aim.log.info(isCut ? `${text}...` : text);
    this.stderrTail.push(quote(text));
    if (this.stderrTail.length > TAIL_LINES) this.stderrTail.shift();
  }

  private onExit(reason: string, isAllRead: boolean): void {
    const mayHaveLostOutput = this.open !== undefined && !isAllRead;
    if (!this.mayExit || this.child.process.exitCode !== 0 || mayHaveLostOutput) {
      const during = this.open && this.child.process.pid ? ` during "${this.open.name}"` : '';
      const output =
        this.stderrTail.length > 0 ? `. Its last output:\n  ${this.stderrTail.join('\n  ')}` : '';
      throw new Error(`${basename(this.program.file)} ${reason}${during}${output}`);
    }
    this.hasExited = true;
    this.completeForExitedProgram();
  }

  /** Completes the open event on behalf of a program that has exited cleanly. Only a lost message is an error. */
  private completeForExitedProgram(): void {
    if (this.open?.name === 'message') {
      throw new Error('it has exited, and a message came after. Read until standard input ends.');
    }
    if (this.open) this.onDone(this.open.id);
  }

  private checkSilence(): void {
    if (!this.open || this.isPerforming) return;
    const hasJustTimedOut = this.silentChecks === SILENT_CHECKS;
    this.silentChecks++;
    if (!hasJustTimedOut) return;
    const silence = `${basename(this.program.file)} has not answered "${this.open.name}" for ${this.livenessMs / 1000} s.`;
    // Loading may be slow, so only the run's start timeout limits the handshake.
    if (this.open.name === 'hello') this.aim.log.warn(`${silence} It may still be loading. ${HOW_TO_ANSWER}`);
    else this.fail(new Error(`${silence} ${HOW_TO_ANSWER}`));
  }

  private fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    this.open?.reject(error);
    this.aim.fail(error);
  }
}
