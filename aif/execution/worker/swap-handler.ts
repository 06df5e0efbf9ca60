import { deserialize, serialize } from 'node:v8';
import type { AimNode } from '../../metadata/graph.js';
import { withTimeout } from '../../platform/timeout.js';
import type { AimPlan, ClockReading, SwapApi, SwapStep } from '../protocol.js';
import type { AimRunner, Handover, HostedDefinition } from '../runner/aim-runner.js';

/** What a station needs from its worker. */
export interface SwapHost {
  /** The live instances. A swap that stands changes this list. */
  runners: AimRunner[];
  create(plan: AimPlan): AimRunner;
  load(node: AimNode): HostedDefinition | Promise<HostedDefinition>;
  flush(): Promise<void>;
  advance(to: ClockReading): void;
  onPromoted(runner: AimRunner): void;
  onFailure(aim: string, error: unknown): void;
}

/** This worker's part in one swap. */
interface Swap {
  id: number;
  isSettled: boolean;
  candidate?: AimRunner;
  /** Rejects when the candidate fails, so that no step waits for it after that. */
  failed: Promise<never>;
  fail(error: unknown): void;
  old?: AimRunner;
  written?: Uint8Array;
  pieces: Uint8Array[];
}

const PIECE_BYTES = 8 * 1024 * 1024;

/** The worker's side of swaps: it holds the candidate, the instance that is to go, or both. */
export class SwapHandler {
  readonly api: SwapApi = {
    prepare: async ({ plan, ...step }) => {
      const swap = this.open(step);
      const candidate = (swap.candidate = this.host.create(plan));
      candidate.ports.traffic.hold();
      await Promise.race([swap.failed, (async () => candidate.load(await this.host.load(plan.node)))()]);
    },
    listen: async (step) => {
      this.open(step).candidate!.ports.listen();
      await this.host.flush();
    },
    cut: async ({ withSnapshot, ...step }) => {
      const swap = this.open(step);
      swap.old = this.host.runners.find(({ name }) => name === step.aim)!;
      const { handover, checkpoint } = await swap.old.handOver(withSnapshot, () => !swap.isSettled);
      swap.written = serialize(handover);
      return {
        checkpoint,
        handoverBytes: swap.written.length,
        firstPiece: swap.written.subarray(0, PIECE_BYTES),
      };
    },
    readHandover: ({ offset, ...step }) => this.open(step).written!.subarray(offset, offset + PIECE_BYTES),
    writeHandover: ({ piece, ...step }) => void this.open(step).pieces.push(piece),
    adopt: ({ now, lastPiece, ...step }) => {
      const { candidate, pieces, failed } = this.open(step);
      this.host.advance(now);
      return Promise.race([
        failed,
        candidate!.takeOver(deserialize(Buffer.concat([...pieces, lastPiece])) as Handover),
      ]);
    },
    settle: ({ stands, ...step }) => this.settle(this.open(step), stands),
    dismiss: async ({ aim, limitMs }) => {
      const swap = this.swaps.get(aim)!;
      const { old } = swap;
      swap.old = undefined;
      await withTimeout(limitMs, old!.stopReplaced());
      old!.close();
    },
  };

  /** The latest swap of each AIM. */
  private readonly swaps = new Map<string, Swap>();

  constructor(private readonly host: SwapHost) {}

  onCandidateFailure(runner: AimRunner, error: unknown): void {
    const swap = this.swaps.get(runner.name);
    if (swap?.candidate === runner) swap.fail(error);
  }

  /** The controller that began them has gone, and the next one counts from the start. */
  cancelAll(): void {
    for (const swap of this.swaps.values()) {
      if (!swap.isSettled) this.settle(swap, false);
      else if (swap.old && !this.host.runners.includes(swap.old)) swap.old.close();
    }
    this.swaps.clear();
  }

  close(): void {
    for (const { candidate, old } of this.swaps.values())
      [candidate, old].forEach((runner) => runner?.close());
  }

  private open({ id, aim }: SwapStep): Swap {
    let swap = this.swaps.get(aim);
    if (!swap || swap.id < id) {
      let fail!: Swap['fail'];
      const failed = new Promise<never>((_resolve, reject) => (fail = reject));
      failed.catch(() => undefined);
      this.swaps.set(aim, (swap = { id, isSettled: false, failed, fail, pieces: [] }));
    }
    if (swap.id > id || swap.isSettled) throw new Error('the swap was called off');
    return swap;
  }

  private settle(swap: Swap, stands: boolean): void {
    const { candidate, old } = swap;
    Object.assign(swap, { isSettled: true, candidate: undefined, written: undefined, pieces: [] });
    if (!stands) {
      swap.fail(new Error('the swap was called off'));
      candidate?.close();
      old?.proceed();
    } else if (candidate) {
      const { runners } = this.host;
      runners[old ? runners.indexOf(old) : runners.length] = candidate;
      // A failure since it was adopted is now that of a live AIM.
      swap.failed.catch((error: unknown) => this.host.onFailure(candidate.name, error));
      this.host.onPromoted(candidate);
      candidate.proceed();
    }
  }
}
