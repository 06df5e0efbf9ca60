import { PacketError } from '../../../netcode/bit-stream.js';
import { describeValue } from '../../game/describe-value.js';
import type { ParsedJson } from '../../game/parsed-json.js';
import { playerName } from '../../game/player-name.js';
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
  if (settings.form === 'path') return new PathDecoder(settings);
  if (!twin)
    throw new RangeError("The window form needs a twin at the receiver. Pass one with the sender's model.");
  completeSettings(twin, settings);
  return new WindowCodec(settings, twin);
}

function bytesOf(packet: unknown): Uint8Array {
  if (ArrayBuffer.isView(packet)) return new Uint8Array(packet.buffer, packet.byteOffset, packet.byteLength);
  // `instanceof` would miss a buffer from another frame or context.
  const type = Object.prototype.toString.call(packet).slice('[object '.length, -1);
  if (type === 'ArrayBuffer' || type === 'SharedArrayBuffer') return new Uint8Array(packet as ArrayBuffer);
  const hint = type === 'Blob' ? ` Set the socket's binaryType to "arraybuffer".` : '';
  throw new PacketError(
    `the packet's type is ${type}. Give an ArrayBuffer, or a view such as a Uint8Array.${hint}`,
  );
}

function checkFinite(name: string, tick: number): void {
  if (!Number.isFinite(tick))
    throw new RangeError(`${name}: is ${describeValue(tick)}. Give the current tick.`);
}

/** Shows players from a `TwinSender`'s packets. All that it keeps of a player is their latest packet. */
export class TwinReceiver {
  private readonly settings: SendingSettings;
  private readonly decoder: Decoder;
  private readonly latest = new Map<string, HeldUpdate>();

  /** `settings` are the sender's. Only the `window` form needs a twin. */
  constructor(settings: ParsedJson<SendingSettings>, twin?: SendingTwin) {
    this.settings = checkSettings(settings);
    this.decoder = createDecoder(this.settings, twin);
  }

  /** `nowTick` is the receiver's estimate of the sender's tick. No packet makes it throw. */
  receive(player: string | number, packet: ArrayBufferLike | ArrayBufferView, nowTick: number): Reception {
    const name = playerName(player);
    checkFinite('nowTick', nowTick);
    let update: HeldUpdate;
    try {
      update = this.decoder.decode(bytesOf(packet), nowTick);
    } catch (error) {
      if (error instanceof PacketError) return { outcome: 'refused', reason: error.message };
      throw error;
    }
    const { tick } = update;
    const heldTick = this.latest.get(name)?.tick ?? -Infinity;
    // An update from far in the future must not shut out the true ones until its tick comes.
    const isHeldPlausible = heldTick <= nowTick + this.settings.heartbeatTicks;
    if (tick <= heldTick && isHeldPlausible) return { outcome: 'stale', tick };
    this.latest.set(name, update);
    return { outcome: 'accepted', tick };
  }

  /** A player's position at a tick, which may be a fraction. It is undefined until their first packet. */
  position(player: string | number, tick: number): number[] | undefined {
    checkFinite('tick', tick);
    const update = this.latest.get(playerName(player));
    if (!update) return undefined;
    if (!update.path) this.computePaths();
    const { origin, heartbeatTicks } = this.settings;
    const gap = Math.min(tick - update.tick, FOLLOWED_HEARTBEATS * heartbeatTicks);
    return origin.map((_, axis) => update.path!.at(gap, axis));
  }

  leave(player: string | number): void {
    this.latest.delete(playerName(player));
  }

  private computePaths(): void {
    const waiting = [...this.latest.values()].filter(({ path }) => !path);
    this.decoder.paths(waiting).forEach((path, at) => (waiting[at]!.path = path));
  }
}
