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
 * Runs a subgraph, driven by a trace player. The player advances only inside a handler of the replayer AIM. The run is
 * therefore never idle while the trace is being read, and so its stepped clock stands still.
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
    for (const { aim: name } of subgraph.feeds.values()) {
      if (name === WORKFLOW_INPUT) continue;
      const stub = defineAim((aim) => void this.stubs.set(name, aim));
      hosted.set(name, stub);
    }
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
    // An AIM may have ended the run early. Reading the rest of the trace finds the messages that it should have sent.
    if (result.status === 'completed') {
      let isDone = false;
      while (!isDone) isDone = (await this.waits.next()).done === true;
    }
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

  /** Lets the player go on until it asks for the next step of the clock, and sets a timer for that step. */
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
    // Any other error means that the run is over, and its result gives the cause.
    await this.run.write(port, message, key).catch((error: unknown) => {
      if (isInputError(error)) throw error;
    });
  }
}
