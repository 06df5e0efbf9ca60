// The baseline's updates: a position, a velocity and an acceleration. They have the frame, the rounding and the
// variable-length code of the twin's updates.
import type { BitReader } from '../../../netcode/bit-stream.js';
import type { VelocitySource } from '../../twin/classic/logged-velocity.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { findSeries } from '../../twin/scenes.js';
import { type Codec, continuousRows, type Update } from '../../twin/sending/codec.js';
import { codable, type Path, readPoint, writePoint } from '../../twin/sending/curve.js';
import { PacketFraming } from '../../twin/sending/packet.js';

export interface ClassicSettings {
  order: 0 | 1 | 2;
  threshold: number;
  heartbeatTicks: number;
  quantum: number;
  origin: number[];
  /** The velocity is measured over at least this many ticks. */
  velocityTicks: number;
  /** The acceleration is measured between two velocities, each over at least this many ticks. */
  accelerationTicks: number;
  /** A measured velocity is that of the middle of its span. This share of the acceleration since then is added. */
  lead: number;
  velocityGain: number;
  accelerationGain: number;
  /** The motion halves in this many ticks. Null if it never fades. */
  halfLifeTicks: number | null;
  /** The velocity and the acceleration are each rounded to what moves a player by one quantum in this many ticks. */
  roundingTicks: number;
  /** The axes that take the game's logged velocity in place of the measured one. */
  logged: VelocitySource[];
}

/** Orders 0 and 1 leave out the later terms. Past a heartbeat it goes straight on, as the twin's path does. */
class ClassicPath implements Path {
  constructor(
    private readonly settings: ClassicSettings,
    private readonly position: number[],
    private readonly velocity: number[],
    private readonly acceleration: number[],
  ) {}

  at(gap: number, axis: number): number {
    const { order, heartbeatTicks: end, halfLifeTicks, roundingTicks, quantum } = this.settings;
    if (order === 0) return this.position[axis]!;
    if (gap > end) {
      const last = this.at(end, axis);
      return last + (last - this.at(end - 1, axis)) * (gap - end);
    }
    const ticks =
      halfLifeTicks === null
        ? gap
        : (-Math.expm1((-Math.LN2 * gap) / halfLifeTicks) * halfLifeTicks) / Math.LN2;
    const time = ticks / roundingTicks;
    const meanVelocity = this.velocity[axis]! + (order === 2 ? this.acceleration[axis]! * time : 0);
    return this.position[axis]! + quantum * meanVelocity * time;
  }
}

export class ClassicCodec implements Codec<Path> {
  private readonly framing: PacketFraming;

  constructor(
    private readonly settings: ClassicSettings,
    private readonly format: RowFormat,
  ) {
    this.framing = new PacketFraming(JSON.stringify(settings));
  }

  encode(samplePoints: SamplePoint[]): Uint8Array[] {
    const { format, settings } = this;
    const { order, origin, quantum, roundingTicks, velocityGain, accelerationGain } = settings;
    return samplePoints.map((point) =>
      this.framing.write(point.track.ticks[point.row]!, (writer) => {
        writePoint(
          writer,
          format.axes.map((axis) => cellOf(format, point, axis)),
          origin,
          quantum,
        );
        if (order === 0) return;
        const motion = this.motionAt(point);
        writer.group(
          motion.map(({ velocity }) => codable((velocityGain * velocity * roundingTicks) / quantum)),
        );
        if (order === 1) return;
        const scale = (accelerationGain * roundingTicks ** 2) / 2 / quantum;
        writer.group(motion.map(({ acceleration }) => codable(acceleration * scale)));
      }),
    );
  }

  decode(packet: Uint8Array, nowTick: number): Update<Path> {
    const { settings } = this;
    const { order, origin, quantum } = settings;
    return this.framing.read(packet, nowTick, (reader: BitReader) => {
      const position = readPoint(reader, origin, quantum);
      const velocity = reader.group(order >= 1 ? origin.length : 0);
      return new ClassicPath(settings, position, velocity, reader.group(order === 2 ? origin.length : 0));
    });
  }

  paths(updates: Update<Path>[]): Path[] {
    return updates.map(({ body }) => body);
  }

  /** For each axis, in units a tick. Nothing before a teleport or a silence counts. */
  private motionAt(point: SamplePoint): { velocity: number; acceleration: number }[] {
    const { format } = this;
    const { velocityTicks, accelerationTicks, lead } = this.settings;
    const { row, track } = point;
    const { ticks, cells } = track;
    const first = row - continuousRows(format, point, Math.max(velocityTicks, 2 * accelerationTicks));
    const earlier = (from: number, span: number): number => {
      let to = from;
      while (to > first && ticks[from]! - ticks[to]! < span) to--;
      return to;
    };
    const previous = earlier(row, velocityTicks);
    const middle = earlier(row, accelerationTicks);
    const oldest = earlier(middle, accelerationTicks);
    return format.axes.map((column) => {
      const slope = (from: number, to: number): number =>
        from === to
          ? 0
          : (cells[to * format.width + column]! - cells[from * format.width + column]!) /
            (ticks[to]! - ticks[from]!);
      const acceleration =
        oldest === middle
          ? 0
          : (2 * (slope(middle, row) - slope(oldest, middle))) / (ticks[row]! - ticks[oldest]!);
      const logged = this.loggedVelocity(point, column);
      const measured = slope(previous, row) + (lead * acceleration * (ticks[row]! - ticks[previous]!)) / 2;
      return { velocity: Number.isNaN(logged) || first === row ? measured : logged, acceleration };
    });
  }

  private loggedVelocity(point: SamplePoint, column: number): number {
    const { format } = this;
    const { columns } = format;
    const source = this.settings.logged.find(({ axis }) => axis === columns[column]!.name);
    if (!source) return NaN;
    const velocity = source.scale * cellOf(format, point, findSeries(columns, source.column)!.at);
    if (!source.heading) return velocity;
    const { at, period } = findSeries(columns, source.heading.column)!;
    return velocity * Math[source.heading.projection]((2 * Math.PI * cellOf(format, point, at)) / period);
  }
}
