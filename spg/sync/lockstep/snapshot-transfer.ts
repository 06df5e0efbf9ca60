import { column } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { PacketError } from '../../server/packets/bytes.js';
import { decodeDelta, encodeDelta } from '../../server/packets/delta.js';
import { firstDifference } from './desync/difference.js';
import { type LockstepMatch, SERVER } from './match.js';
import type { PacketPart, SendParts } from './packets.js';
import { type FrameState, type LockstepSimulation, playTick } from './simulation.js';

const ASK_EVERY_MS = 200;
const ANSWER_EVERY_MS = 100;
/** A wish lapses unless its reason is seen again. */
const REQUEST_EXPIRY_MS = 1500;
/** A finding is told so long, since nobody acknowledges it. */
const RESEND_FINDING_MS = 3000;
/** Zeros take no room in a snapshot, so its length alone sets no bound on a state's. */
const MAX_CELLS = 4_000_000;

export interface SnapshotCounts {
  /** Those taken to catch up. */
  snapshots: number;
  /** Those taken after a desync. */
  restores: number;
}

function shapeOf({ inputs, actors }: Frame): string {
  return JSON.stringify(
    [inputs, actors].map(({ ids, columns }) => [[...ids], columns.map(({ name }) => name)]),
  );
}

/** Asks for a snapshot and takes it, and gives one to whoever asks. */
export class SnapshotTransfer {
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

  /** It stays with the node that it asked first, and catching up comes before all else. */
  requestFrom(from: number, reason: 'behind' | 'desync', nowMs: number): void {
    const [{ request }, isDesync] = [this, reason === 'desync'];
    const isSame = request?.from === from && request.isDesync === isDesync;
    if (!request || isSame || (request.isDesync && !isDesync))
      this.request = { from, isDesync, untilMs: nowMs + REQUEST_EXPIRY_MS };
  }

  receiveAsk(from: number, ask: PacketPart<'ask'>): void {
    this.asks.set(from, ask);
  }

  /** A host takes none that would change the frames that it has ordered. */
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

  /** The server takes no client's word for a key column. If they differ, it is the peers who are restored. */
  private withOwnKeys(frameState: FrameState): FrameState {
    const keys = this.match.game.key?.columns ?? [];
    const { actors } = frameState.state;
    const columns = actors.columns.map(({ name, values }) => ({
      name,
      values: keys.includes(name) ? column(this.simulation.latest.state.actors, name) : values,
    }));
    return { ...frameState, state: { ...frameState.state, actors: { ...actors, columns } } };
  }
}
