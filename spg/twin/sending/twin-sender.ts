import { isUpdateDue } from '../../../netcode/threshold-sender.js';
import { checkTick, RowReader, type RowValues } from '../../game/row-reader.js';
import { MatchTracks } from '../history/match-tracks.js';
import { type Codec, errorOf, isInRange, makeUpdates, positionOf, type SentUpdate } from './codec.js';
import { PathCodec } from './path-codec.js';
import { predictPaths, type SendingTwin } from './predict-paths.js';
import { completeSettings, type SendingOptions, type SendingSettings } from './settings.js';
import { WindowCodec } from './window-codec.js';

/** One player's true row at a tick. A column that is absent or null is empty. */
export interface OfferedRow extends RowValues {
  player: string;
}

export interface OutgoingPacket {
  player: string;
  packet: Uint8Array;
}

/** Mirrors what a `TwinReceiver` shows of each player, and sends an update when that is too far off. */
export class TwinSender {
  /** Every receiver needs these. */
  readonly settings: SendingSettings;
  private readonly codec: Codec;
  private readonly reader: RowReader;
  private readonly tracks: MatchTracks;
  private readonly sent = new Map<string, SentUpdate>();
  private lastTick = -Infinity;

  constructor(
    private readonly twin: SendingTwin,
    options: SendingOptions,
  ) {
    const settings = completeSettings(twin, options);
    this.settings = settings;
    this.codec =
      settings.form === 'window'
        ? new WindowCodec(settings, twin)
        : new PathCodec(settings, twin.format, (points, gaps) => predictPaths(twin, points, gaps));
    this.reader = new RowReader(twin.format.layout);
    this.tracks = new MatchTracks(twin.format);
  }

  /**
   * Takes a tick's rows, and gives the packets to send. It calls the twin once for all of them. A row without a whole
   * position sends nothing, and neither does a player's second row at a tick.
   */
  offer(tick: number, rows: Iterable<OfferedRow>): OutgoingPacket[] {
    checkTick(tick);
    if (tick < this.lastTick)
      throw new RangeError(
        `tick: is ${tick}, after ${this.lastTick}. If ticks start over, make a new sender and new receivers.`,
      );
    // Every row is read before any is stored, so that an error changes nothing.
    const offered = Array.from(rows, (row) => ({
      player: row.player,
      cells: this.reader.cellsOf(row).map((cell) => (typeof cell === 'boolean' ? Number(cell) : cell)),
    }));
    this.lastTick = tick;
    const { tracks, sent } = this;
    tracks.forget(tick);
    for (const [player, update] of sent)
      if (tick - update.tick >= this.settings.heartbeatTicks) sent.delete(player);

    const due: string[] = [];
    for (const { player, cells } of offered)
      if (tracks.add(player, tick, cells) && this.isDue(player, tick)) due.push(player);
    const updates = makeUpdates(
      this.codec,
      due.map((player) => tracks.latest(player)!),
    );
    return due.map((player, at) => {
      sent.set(player, updates[at]!);
      return { player, packet: updates[at]!.packet };
    });
  }

  /** Makes a player's next row go out, or every player's. Call it when a receiver joins, or a packet is known to be lost. */
  resend(player?: string): void {
    if (player === undefined) this.sent.clear();
    else this.sent.delete(player);
  }

  /** Forgets a player, so that their id can pass to someone else. */
  leave(player: string): void {
    this.tracks.drop(player);
    this.sent.delete(player);
  }

  private isDue(player: string, tick: number): boolean {
    const { threshold, heartbeatTicks, origin, quantum } = this.settings;
    const { track, row } = this.tracks.latest(player)!;
    const position = positionOf(this.twin.format, track, row);
    if (!position || !isInRange(position, origin, quantum)) return false;
    const last = this.sent.get(player);
    return !last || isUpdateDue(tick - last.tick, errorOf(last, tick, position), threshold, heartbeatTicks);
  }
}
