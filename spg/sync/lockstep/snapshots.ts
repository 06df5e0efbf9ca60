import { column } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { PacketError } from '../../server/packets/bytes.js';
import { decodeDelta, encodeDelta } from '../../server/packets/delta.js';
import { firstDifference } from './difference.js';
import { type Match, SERVER } from './match.js';
import type { Part, Post } from './packets.js';
import { type Mark, playTick, type Simulation } from './simulation.js';

const ASK_EVERY_MS = 200;
const ANSWER_EVERY_MS = 100;
/** A wish lapses unless its reason is seen again. */
const WISH_MS = 1500;
/** A finding is told so long, since nobody acknowledges it. */
const TELL_MS = 3000;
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
export class Snapshots {
  finding: Part<'finding'> | undefined;
  private foundAtMs = -Infinity;
  private wish: { from: number; isDesync: boolean; untilMs: number } | undefined;
  private askedAtMs = -Infinity;
  private readonly asks = new Map<number, Part<'ask'>>();
  private readonly answeredAtMs = new Map<number, number>();

  constructor(
    private readonly match: Match,
    private readonly id: number,
    private readonly simulation: Simulation,
    readonly counts: SnapshotCounts = { snapshots: 0, restores: 0 },
  ) {}

  get isWaiting(): boolean {
    return this.wish !== undefined;
  }

  /** It stays with the node that it asked first, and catching up comes before all else. */
  want(from: number, reason: 'behind' | 'desync', nowMs: number): void {
    const [{ wish }, isDesync] = [this, reason === 'desync'];
    const isSame = wish?.from === from && wish.isDesync === isDesync;
    if (!wish || isSame || (wish.isDesync && !isDesync))
      this.wish = { from, isDesync, untilMs: nowMs + WISH_MS };
  }

  hearAsk(from: number, ask: Part<'ask'>): void {
    this.asks.set(from, ask);
  }

  /** A host takes none that would change the frames that it has ordered. */
  take(from: number, snapshot: Part<'snapshot'>, isHost: boolean, nowMs: number): void {
    const { wish, simulation, counts } = this;
    if (wish?.from !== from || snapshot.id !== this.askId) return;
    if (isHost && simulation.chainAt(snapshot.frames) !== snapshot.chain) return;
    const mark = this.read(snapshot);
    if (wish.isDesync) {
      const own = simulation.markAt(mark.frames);
      const difference = own && firstDifference(own.state, mark.state);
      this.finding = difference && { restores: counts.restores, frames: mark.frames, ...difference };
      this.foundAtMs = nowMs;
    }
    const played = simulation.latest.frames;
    simulation.adopt(this.id === SERVER ? this.withOwnKeys(mark) : mark);
    simulation.playUpTo(played);
    counts[wish.isDesync ? 'restores' : 'snapshots']++;
    this.wish = undefined;
  }

  update(post: Post, nowMs: number): void {
    if (nowMs - this.foundAtMs > TELL_MS) this.finding = undefined;
    if (this.wish && nowMs > this.wish.untilMs) this.wish = undefined;
    if (this.wish && nowMs - this.askedAtMs >= ASK_EVERY_MS) {
      this.askedAtMs = nowMs;
      const marks = this.wish.isDesync ? this.simulation.marksFrom(0) : [];
      const checksums = marks.map(({ checksum }) => checksum.low);
      post(this.wish.from, { ask: { id: this.askId, first: marks[0]?.frames ?? 0, checksums } });
    }
    for (const [asker, ask] of this.asks) {
      if (nowMs - (this.answeredAtMs.get(asker) ?? -Infinity) < ANSWER_EVERY_MS) continue;
      this.answeredAtMs.set(asker, nowMs);
      post(asker, { snapshot: this.answer(ask) });
    }
    this.asks.clear();
  }

  private get askId(): number {
    return this.counts.snapshots + this.counts.restores;
  }

  private answer({ id, first, checksums }: Part<'ask'>): Part<'snapshot'> {
    const { simulation } = this;
    const differs = ({ frames, checksum }: Mark): boolean =>
      (checksums[frames - first] ?? checksum.low) !== checksum.low;
    const { frames, chain, checksum, origins, state } =
      simulation.marksFrom(first).find(differs) ?? simulation.latest;
    return { id, frames, chain, checksum, origins, state: encodeDelta(state) };
  }

  private read({ frames, chain, checksum, origins, state: encoded }: Part<'snapshot'>): Mark {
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
  private withOwnKeys(mark: Mark): Mark {
    const keys = this.match.game.key?.columns ?? [];
    const { actors } = mark.state;
    const columns = actors.columns.map(({ name, values }) => ({
      name,
      values: keys.includes(name) ? column(this.simulation.latest.state.actors, name) : values,
    }));
    return { ...mark, state: { ...mark.state, actors: { ...actors, columns } } };
  }
}
