import { column } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { PacketError } from '../../server/packets/bytes.js';
import { decodeDelta, encodeDelta } from '../../server/packets/delta.js';
import { firstDifference } from './desync/difference.js';
import { type LockstepMatch, SERVER } from './match.js';
import type { PacketPart, SendParts } from './packets.js';
import { type FrameState, type LockstepSimulation, playTick, withActorColumns } from './simulation.js';

const ASK_EVERY_MS = 200;
const ANSWER_EVERY_MS = 100;
/** A request expires unless its cause is seen again. */
const REQUEST_EXPIRY_MS = 1500;
/** Nobody acknowledges a finding, so it is repeated for this long. */
const RESEND_FINDING_MS = 3000;
/**
 * A limit on the decoded state. Zeros take no room in a snapshot, so a short one could describe a huge state.
 */
const MAX_CELLS = 4_000_000;

export interface SnapshotCounts {
  /** Snapshots that were adopted to catch up. */
  snapshots: number;
  /** Snapshots that were adopted after a desync. */
  restores: number;
}

function shapeOf({ inputs, actors }: Frame): string {
  return JSON.stringify(
    [inputs, actors].map(({ ids, columns }) => [[...ids], columns.map(({ name }) => name)]),
  );
}

/**
 * State transfer between nodes: requests and adopts snapshots for this node, and answers the others'
 * requests.
 */
export class SnapshotTransfer {
  /** What was wrong at the last desync, while it is still being reported. */
  finding: PacketPart<'finding'> | undefined;
  private foundAtMs = -Infinity;
  private request: { from: number; isDesync: boolean; untilMs: number } | undefined;
  private askedAtMs = -Infinity;
  private readonly asks = new Map<number, PacketPart<'ask'>>();
  private readonly answeredAtMs = new Map<number, number>();

  constructor(
    private readonly match: LockstepMatch,
    private readonly id: number,
    private readonly simulation: LockstepSimulation,
    readonly counts: SnapshotCounts = { snapshots: 0, restores: 0 },
  ) {}

  get isWaiting(): boolean {
    return this.request !== undefined;
  }

  /**
   * Starts or renews a request. An open request keeps its source, except that catching up preempts repairing
   * a desync.
   */
  requestFrom(from: number, reason: 'behind' | 'desync', nowMs: number): void {
    const { request } = this;
    const isDesync = reason === 'desync';
    const isSame = request?.from === from && request.isDesync === isDesync;
    if (!request || isSame || (request.isDesync && !isDesync))
      this.request = { from, isDesync, untilMs: nowMs + REQUEST_EXPIRY_MS };
  }

  receiveAsk(from: number, ask: PacketPart<'ask'>): void {
    this.asks.set(from, ask);
  }

  /**
   * Adopts the snapshot if it was asked for. A host ignores one that would change the frames that it has
   * ordered.
   */
  receiveSnapshot(from: number, snapshot: PacketPart<'snapshot'>, isHost: boolean, nowMs: number): void {
    const { request, simulation, counts } = this;
    if (request?.from !== from || snapshot.id !== this.askId) return;
    if (isHost && simulation.chainAt(snapshot.frames) !== snapshot.chain) return;
    const frameState = this.decode(snapshot);
    if (request.isDesync) {
      const own = simulation.stateAt(frameState.frames);
      const difference = own && firstDifference(own.state, frameState.state);
      this.finding = difference && { restores: counts.restores, frames: frameState.frames, ...difference };
      this.foundAtMs = nowMs;
    }
    const played = simulation.latest.frames;
    simulation.adopt(this.id === SERVER ? this.withOwnKeys(frameState) : frameState);
    simulation.playUpTo(played);
    counts[request.isDesync ? 'restores' : 'snapshots']++;
    this.request = undefined;
  }

  update(send: SendParts, nowMs: number): void {
    if (nowMs - this.foundAtMs > RESEND_FINDING_MS) this.finding = undefined;
    if (this.request && nowMs > this.request.untilMs) this.request = undefined;
    if (this.request && nowMs - this.askedAtMs >= ASK_EVERY_MS) {
      this.askedAtMs = nowMs;
      const states = this.request.isDesync ? this.simulation.statesFrom(0) : [];
      const checksums = states.map(({ checksum }) => checksum.low);
      send(this.request.from, { ask: { id: this.askId, first: states[0]?.frames ?? 0, checksums } });
    }
    for (const [asker, ask] of this.asks) {
      if (nowMs - (this.answeredAtMs.get(asker) ?? -Infinity) < ANSWER_EVERY_MS) continue;
      this.answeredAtMs.set(asker, nowMs);
      send(asker, { snapshot: this.answer(ask) });
    }
    this.asks.clear();
  }

  private get askId(): number {
    return this.counts.snapshots + this.counts.restores;
  }

  private answer({ id, first, checksums }: PacketPart<'ask'>): PacketPart<'snapshot'> {
    const { simulation } = this;
    const differs = ({ frames, checksum }: FrameState): boolean =>
      (checksums[frames - first] ?? checksum.low) !== checksum.low;
    const { frames, chain, checksum, origins, state } =
      simulation.statesFrom(first).find(differs) ?? simulation.latest;
    return { id, frames, chain, checksum, origins, state: encodeDelta(state) };
  }

  private decode({ frames, chain, checksum, origins, state: encoded }: PacketPart<'snapshot'>): FrameState {
    const { match } = this;
    const own = this.simulation.latest;
    const state = decodeDelta(encoded, match.ticksIn(frames) - 1, undefined, MAX_CELLS);
    const fits = frames <= match.frames && origins.length === own.origins.length;
    if (!fits || shapeOf(state) !== shapeOf(own.state))
      throw new PacketError('its snapshot is of another match');
    try {
      playTick(match.game, state, state.inputs);
    } catch (cause) {
      throw new PacketError(`its snapshot cannot be played: ${String(cause)}`, { cause });
    }
    return { frames, chain, checksum, origins, state, events: [] };
  }

  /**
   * The server trusts no client with a key column, so it keeps its own. If they differ, the peers are
   * restored.
   */
  private withOwnKeys(frameState: FrameState): FrameState {
    const keys = this.match.game.key?.columns ?? [];
    const { actors } = this.simulation.latest.state;
    const state = withActorColumns(frameState.state, (name, values) =>
      keys.includes(name) ? column(actors, name) : values,
    );
    return { ...frameState, state };
  }
}
