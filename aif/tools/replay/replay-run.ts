import { compileCodec } from '../../communication/codec/codec.js';
import type { Endpoint } from '../../communication/links/link.js';
import { type RunOptions, type RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { type Aim, defineAim, type Hooks } from '../../execution/aim.js';
import type { Timer } from '../../execution/clock.js';
import type { HostedDefinition } from '../../execution/runner/aim-runner.js';
import { WORKFLOW_INPUT } from '../../metadata/graph.js';
import { isInputError, messageOf } from '../../platform/errors.js';
import type { Comparer } from './comparer.js';
import { type Part, REPLAYER } from './part.js';
import type { Playback, Wait } from './playback.js';

/**
 * Runs a part, with a playback driving it. The playback goes on only within an event of the replayer, so the run
 * never counts as quiet, and its clock never moves, while the trace is being read.
 */
export class ReplayRun {
  readonly run: WorkflowRun;

  private readonly standIns = new Map<string, Aim>();
  private readonly script: AsyncGenerator<Wait, void>;
  private replayer: Aim | undefined;
  private waiting: (Wait & { timer: Timer }) | undefined;

  constructor(
    private readonly part: Part,
    playback: Playback,
    private readonly comparer: Comparer,
    options: RunOptions,
  ) {
    const hosted = new Map<string, HostedDefinition>();
    for (const { aim: name } of part.feeds.values())
      if (name !== WORKFLOW_INPUT)
        hosted.set(
          name,
          defineAim((aim) => void this.standIns.set(name, aim)),
        );
    hosted.set(REPLAYER, { ...defineAim((aim) => this.setUp(aim)), takesBytes: true });
    this.run = new WorkflowRun({ graph: part.graph, hosted }, options);
    this.script = playback.play({
      nowMs: () => this.replayer!.clock.nowMs(),
      send: (from, message, key) => this.send(from, message, key === '' ? undefined : key),
    });
  }

  async complete(): Promise<RunResult> {
    await this.run.start();
    const result = await this.run.result;
    // An AIM of the part may have ended the run, and the trace may hold more that it should have sent.
    if (result.status === 'completed') while (!(await this.script.next()).done);
    await this.script.return();
    return result;
  }

  private setUp(aim: Aim): Hooks {
    this.replayer = aim;
    for (const [name, { aim: sender, spec }] of this.part.outputs) {
      const codec = compileCodec(spec.type);
      aim.on(name, (message, { key, sequence, timeMs }) => {
        const data = message as Uint8Array;
        const decode = (): unknown => codec.decode(data);
        this.comparer.receive(name, {
          aim: sender,
          port: spec.name,
          key,
          sequence,
          timeMs,
          bytes: data.length,
          decode,
        });
        if (this.comparer.difference) return void this.run.stop();
        return this.waiting?.port === name && !this.comparer.isAwaiting(name) ? this.advance() : undefined;
      });
    }
    return { start: () => this.advance() };
  }

  private async advance(): Promise<void> {
    const aim = this.replayer!;
    this.waiting?.timer.cancel();
    this.waiting = undefined;
    try {
      const { done, value } = await this.script.next();
      if (!done) this.waiting = { ...value, timer: aim.clock.at(value.untilMs, () => this.advance()) };
      else if (this.comparer.difference) void this.run.stop();
      else aim.finish();
    } catch (error) {
      void this.run.abort({ message: messageOf(error), isInputError: isInputError(error) });
    }
  }

  private async send({ aim, port }: Endpoint, message: unknown, key: string | undefined): Promise<void> {
    if (aim !== WORKFLOW_INPUT) return this.standIns.get(aim)!.send(port, message, key);
    // Any other fault means that the run is over, which its result tells.
    await this.run.write(port, message, key).catch((error: unknown) => {
      if (isInputError(error)) throw error;
    });
  }
}
