// The `path` form of update. The sender runs the twin on all that it knows, and the packet holds the predicted path as
// a few knots. The receiver needs no model.
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { type Codec, continuousRows, type Decoder, type Update } from './codec.js';
import { Curve, type Path, readCurve, readPoint, writeCurve, writePoint } from './curve.js';
import { PacketFraming } from './packet.js';
import type { PredictedPath } from './predict-paths.js';
import { describeCoding, type PathSettings } from './settings.js';

export class PathDecoder implements Decoder<Curve> {
  protected readonly framing: PacketFraming;
  private readonly knots: number[];

  constructor(protected readonly settings: PathSettings) {
    this.framing = new PacketFraming(describeCoding(settings));
    this.knots = [0, ...settings.knots];
  }

  decode(packet: Uint8Array, nowTick: number): Update<Curve> {
    const { settings } = this;
    return this.framing.read(packet, nowTick, (reader) =>
      readCurve(reader, this.knots, readPoint(reader, settings.origin, settings.quantum), settings),
    );
  }

  paths(updates: Update<Curve>[]): Path[] {
    return updates.map(({ body }) => body);
  }
}

/**
 * A network is never quite exact, but free flight and steady running are. So wherever constant acceleration agrees with
 * the twin to within a share of its radius, this takes constant acceleration.
 */
function snapToParabola(
  format: RowFormat,
  point: SamplePoint,
  { curve, radii }: PredictedPath,
  share: number,
): Curve {
  if (share === 0 || continuousRows(format, point, 2) < 2) return curve;
  const {
    row,
    track: { ticks, cells },
  } = point;
  const lastTicks = ticks[row]! - ticks[row - 1]!;
  const values = format.axes.map((column, axis) => {
    const slopeTo = (to: number): number =>
      (cells[to * format.width + column]! - cells[(to - 1) * format.width + column]!) /
      (ticks[to]! - ticks[to - 1]!);
    const velocity = slopeTo(row);
    const bend = (velocity - slopeTo(row - 1)) / (ticks[row]! - ticks[row - 2]!);
    return curve.values[axis]!.map((predicted, knot, all) => {
      const gap = curve.knots[knot]!;
      const extrapolated = all[0]! + (velocity + bend * (gap + lastTicks)) * gap;
      return knot > 0 && Math.abs(extrapolated - predicted) < share * radii[knot - 1]!
        ? extrapolated
        : predicted;
    });
  });
  return new Curve(curve.knots, values);
}

export class PathCodec extends PathDecoder implements Codec<Curve> {
  constructor(
    settings: PathSettings,
    private readonly format: RowFormat,
    private readonly predict: (samplePoints: SamplePoint[], gaps: number[]) => PredictedPath[],
  ) {
    super(settings);
  }

  encode(samplePoints: SamplePoint[]): Uint8Array[] {
    const { settings } = this;
    return this.predict(samplePoints, settings.knots).map((predicted, at) => {
      const point = samplePoints[at]!;
      const curve = snapToParabola(this.format, point, predicted, settings.snapShare);
      const position = curve.values.map((values) => values[0]!);
      return this.framing.write(point.track.ticks[point.row]!, (writer) =>
        writeCurve(writer, curve, writePoint(writer, position, settings.origin, settings.quantum), settings),
      );
    });
  }
}
