import { PacketError } from '../../../netcode/bit-stream.js';
import { type Decoder, FOLLOWED_HEARTBEATS, type Update } from './codec.js';
import type { Path } from './curve.js';
import { PathDecoder } from './path-codec.js';
import type { SendingTwin } from './predict-paths.js';
import { checkSettings, completeSettings, type SendingSettings } from './settings.js';
import { WindowCodec } from './window-codec.js';

/** A packet is `stale` if it is a repeat, or a later one has come. Only an `accepted` one changes anything. */
export type Reception =
  { outcome: 'accepted' | 'stale'; tick: number } | { outcome: 'refused'; reason: string };

interface HeldUpdate extends Update<unknown> {
  /** It is computed when first needed. */
  path?: Path;
}

function createDecoder(settings: SendingSettings, twin: SendingTwin | undefined): Decoder {
  checkSettings(settings);
  if (settings.form === 'path') return new PathDecoder(settings);
  if (!twin)
    throw new RangeError("The window form needs a twin at the receiver. Pass one with the sender's model.");
  completeSettings(twin, settings);
  return new WindowCodec(settings, twin);
}

/** Shows players from a `TwinSender`'s packets. All that it keeps of a player is their latest packet. */
export class TwinReceiver {
  private readonly decoder: Decoder;
  private readonly latest = new Map<string, HeldUpdate>();

  /** `settings` are the sender's. Only the `window` form needs a twin. */
  constructor(
    private readonly settings: SendingSettings,
    twin?: SendingTwin,
  ) {
    this.decoder = createDecoder(settings, twin);
  }

  /** `nowTick` is the receiver's estimate of the sender's tick. No packet makes it throw. */
  receive(player: string, packet: Uint8Array, nowTick: number): Reception {
    if (!Number.isFinite(nowTick)) throw new RangeError(`nowTick: is ${nowTick}. Give the current tick.`);
    let update: HeldUpdate;
    try {
      update = this.decoder.decode(packet, nowTick);
    } catch (error) {
      if (error instanceof PacketError) return { outcome: 'refused', reason: error.message };
      throw error;
    }
    const { tick } = update;
    const heldTick = this.latest.get(player)?.tick ?? -Infinity;
    // An update from far in the future must not shut out the true ones until its tick comes.
    const isHeldPlausible = heldTick <= nowTick + this.settings.heartbeatTicks;
    if (tick <= heldTick && isHeldPlausible) return { outcome: 'stale', tick };
    this.latest.set(player, update);
    return { outcome: 'accepted', tick };
  }

  /** A player's position at a tick, which may be a fraction. It is undefined until their first packet. */
  position(player: string, tick: number): number[] | undefined {
    const update = this.latest.get(player);
    if (!update) return undefined;
    if (!update.path) this.computePaths();
    const { origin, heartbeatTicks } = this.settings;
    const gap = Math.min(tick - update.tick, FOLLOWED_HEARTBEATS * heartbeatTicks);
    return origin.map((_, axis) => update.path!.at(gap, axis));
  }

  leave(player: string): void {
    this.latest.delete(player);
  }

  private computePaths(): void {
    const waiting = [...this.latest.values()].filter(({ path }) => !path);
    this.decoder.paths(waiting).forEach((path, at) => (waiting[at]!.path = path));
  }
}
