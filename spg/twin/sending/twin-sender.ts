import { isUpdateDue } from '../../../netcode/threshold-sender.js';
import { describeValue } from '../../game/describe-value.js';
import { playerName } from '../../game/player-name.js';
import { PositionCheck } from '../../game/position-check.js';
import { checkTick, RowReader, type RowValues } from '../../game/row-reader.js';
import { MatchTracks } from '../history/match-tracks.js';
import type { Track } from '../history/track.js';
import { type Codec, errorOf, isInRange, makeUpdates, positionOf, type SentUpdate } from './codec.js';
import { PathCodec } from './path-codec.js';
import { predictPaths, type SendingTwin } from './predict-paths.js';
import { completeSettings, type SendingOptions, type SendingSettings } from './settings.js';
import { WindowCodec } from './window-codec.js';

/** One player's true row at a tick. A column that is absent or null is empty. */
export interface OfferedRow<Id extends string | number = string> extends RowValues {
  player: Id;
}

export interface OutgoingPacket<Id extends string | number = string> {
  /** The id as the row gave it. */
  player: Id;
  packet: Uint8Array;
}

export interface SenderCallbacks {
  /** Is called once if a player's rows hold no position that can be sent. By default it is `console.warn`. */
  onError?: (error: Error) => void;
}

/** Mirrors what a `TwinReceiver` shows of each player, and sends an update when that is too far off. */
export class TwinSender {
  /** Every receiver needs these. */
  readonly settings: SendingSettings;
  private readonly codec: Codec;
  private readonly reader: RowReader;
  private readonly tracks: MatchTracks;
  private readonly sent = new Map<string, SentUpdate>();
  private readonly axes: string[];
  /** By track, so that a check is freed with its player's rows. */
  private readonly positionChecks = new WeakMap<Track, PositionCheck>();
  private onError: SenderCallbacks['onError'];
  private lastTick = -Infinity;

  constructor(
    private readonly twin: SendingTwin,
    options: SendingOptions,
    // eslint-disable-next-line no-console -- It is the one way to warn that Node.js and browsers share.
    { onError = ({ message }) => console.warn(`TwinSender: ${message}`) }: SenderCallbacks = {},
  ) {
    const settings = completeSettings(twin, options);
    this.settings = settings;
    this.codec =
      settings.form === 'window'
        ? new WindowCodec(settings, twin)
        : new PathCodec(settings, twin.format, (points, gaps) => predictPaths(twin, points, gaps));
    this.reader = new RowReader(twin.format.layout);
    this.tracks = new MatchTracks(twin.format);
    this.axes = twin.format.axes.map((axis) => twin.format.columns[axis]!.name);
    this.onError = onError;
  }

  /**
   * Takes a tick's rows, and gives the packets to send. It calls the twin once for all of them. A row without a whole
   * position sends nothing, and neither does a player's second row at a tick.
   */
  offer<Id extends string | number = string>(
    tick: number,
    rows: Iterable<OfferedRow<Id>>,
  ): OutgoingPacket<Id>[] {
    checkTick(tick);
    if (typeof rows?.[Symbol.iterator] !== 'function')
      throw new TypeError(`rows: is ${describeValue(rows)}. Give a list, with a row for each player.`);
    if (tick < this.lastTick)
      throw new RangeError(
        `tick: is ${tick}, after ${this.lastTick}. If ticks start over, make a new sender and new receivers.`,
      );
    // Every row is read before any is stored, so that an error changes nothing.
    const offered = Array.from(rows, (row) => ({
      row,
      name: playerName(row.player),
      cells: this.reader.cellsOf(row).map((cell) => (typeof cell === 'boolean' ? Number(cell) : cell)),
    }));
    this.lastTick = tick;
    const { tracks, sent } = this;
    tracks.forget(tick);
    for (const [player, update] of sent)
      if (tick - update.tick >= this.settings.heartbeatTicks) sent.delete(player);

    const due = offered.filter(({ row, name, cells }) => {
      if (!tracks.add(name, tick, cells)) return false;
      this.checkAxes(name, tick, row);
      return this.isDue(name, tick);
    });
    const updates = makeUpdates(
      this.codec,
      due.map(({ name }) => tracks.latest(name)!),
    );
    return due.map(({ row: { player }, name }, at) => {
      sent.set(name, updates[at]!);
      return { player, packet: updates[at]!.packet };
    });
  }

  /** Makes a player's next row go out, or every player's. Call it when a receiver joins, or a packet is known to be lost. */
  resend(player?: string | number): void {
    if (player === undefined) this.sent.clear();
    else this.sent.delete(playerName(player));
  }

  /** Forgets a player, so that their id can pass to someone else. */
  leave(player: string | number): void {
    const name = playerName(player);
    this.tracks.drop(name);
    this.sent.delete(name);
  }

  private checkAxes(player: string, tick: number, { state }: RowValues): void {
    const { track } = this.tracks.latest(player)!;
    if (!this.positionChecks.has(track)) this.positionChecks.set(track, new PositionCheck(this.axes));
    const missing = this.positionChecks.get(track)!.missingAxes(tick, state);
    if (missing)
      this.report(
        player,
        `their rows have no number for ${missing.join(', ')}. Give all of ${this.axes.join(', ')} in "state", or null for each while the position is unknown.`,
      );
  }

  private report(player: string, cause: string): void {
    const { onError } = this;
    this.onError = undefined;
    onError?.(new Error(`nothing is sent for the player ${describeValue(player)}, since ${cause}`));
  }

  private isDue(player: string, tick: number): boolean {
    const { threshold, heartbeatTicks, origin, quantum } = this.settings;
    const { track, row } = this.tracks.latest(player)!;
    const position = positionOf(this.twin.format, track, row);
    if (!position) return false;
    if (!isInRange(position, origin, quantum)) {
      this.report(
        player,
        `a packet cannot hold the position ${position.join(', ')}. Set "origin" nearer to it, or raise "quantum".`,
      );
      return false;
    }
    const last = this.sent.get(player);
    return !last || isUpdateDue(tick - last.tick, errorOf(last, tick, position), threshold, heartbeatTicks);
  }
}
