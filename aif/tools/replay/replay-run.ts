import { compileCodec } from '../../communication/codec/codec.js';
import type { Endpoint } from '../../communication/links/link.js';
import { type RunOptions, type RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { type Aim, defineAim, type Hooks } from '../../execution/aim.js';
import type { Timer } from '../../execution/clock.js';
import type { HostedDefinition } from '../../execution/runner/aim-runner.js';
import { WORKFLOW_INPUT } from '../../metadata/graph.js';
import { isInputError, messageOf } from '../../platform/errors.js';
import type { OutputComparator } from './output-comparator.js';
import { REPLAYER, type Subgraph } from './subgraph.js';
import type { ClockWait, TracePlayer } from './trace-player.js';

/**
 * Runs a part, with a playback driving it. The playback goes on only within an event of the replayer, so the run
 * never counts as quiet, and its clock never moves, while the trace is being read.
 */
export class ReplayRun {
  readonly run: WorkflowRun;

  private readonly stubs = new Map<string, Aim>();
  private readonly waits: AsyncGenerator<ClockWait, void>;
  private replayer: Aim | undefined;
  private waiting: (ClockWait & { timer: Timer }) | undefined;

  constructor(
    private readonly subgraph: Subgraph,
    player: TracePlayer,
    private readonly comparator: OutputComparator,
    options: RunOptions,
  ) {
    const hosted = new Map<string, HostedDefinition>();
    for (const { aim: name } of subgraph.feeds.values())
      if (name !== WORKFLOW_INPUT)
        hosted.set(
          name,
          defineAim((aim) => void this.stubs.set(name, aim)),
        );
    hosted.set(REPLAYER, { ...defineAim((aim) => this.setUp(aim)), takesBytes: true });
    this.run = new WorkflowRun({ graph: subgraph.graph, hosted }, options);
    this.waits = player.play({
      nowMs: () => this.replayer!.clock.nowMs(),
      send: (from, message, key) => this.send(from, message, key === '' ? undefined : key),
    });
  }

  async complete(): Promise<RunResult> {
    await this.run.start();
    const result = await this.run.result;
    // An AIM of the part may have ended the run, and the trace may hold more that it should have sent.
    if (result.status === 'completed') while (!(await this.waits.next()).done);
    await this.waits.return();
    return result;
  }

  private setUp(aim: Aim): Hooks {
    this.replayer = aim;
    for (const [name, { aim: sender, spec }] of this.subgraph.outputs) {
      const codec = compileCodec(spec.type);
      aim.on(name, (message, { key, sequence, timeMs }) => {
        const data = message as Uint8Array;
        const decode = (): unknown => codec.decode(data);
        this.comparator.receive(name, {
          aim: sender,
          port: spec.name,
          key,
          sequence,
          timeMs,
          bytes: data.length,
          decode,
        });
        if (this.comparator.difference) return void this.run.stop();
        return this.waiting?.port === name && !this.comparator.isAwaiting(name) ? this.advance() : undefined;
      });
    }
    return { start: () => this.advance() };
  }

  private async advance(): Promise<void> {
    const aim = this.replayer!;
    this.waiting?.timer.cancel();
    this.waiting = undefined;
    try {
      const { done, value } = await this.waits.next();
      if (!done) this.waiting = { ...value, timer: aim.clock.at(value.untilMs, () => this.advance()) };
      else if (this.comparator.difference) void this.run.stop();
      else aim.finish();
    } catch (error) {
      void this.run.abort({ message: messageOf(error), isInputError: isInputError(error) });
    }
  }

  private async send({ aim, port }: Endpoint, message: unknown, key: string | undefined): Promise<void> {
    if (aim !== WORKFLOW_INPUT) return this.stubs.get(aim)!.send(port, message, key);
    // Any other fault means that the run is over, which its result tells.
    await this.run.write(port, message, key).catch((error: unknown) => {
      if (isInputError(error)) throw error;
    });
  }
}
