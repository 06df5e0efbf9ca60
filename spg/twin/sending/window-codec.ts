// The `window` form of update. The packet holds a few recent rows, and both ends run the twin on the window that they
// rebuild from it. That window has no other player, since the two ends may have heard different things of one.
import { type BitReader, type BitWriter, PacketError } from '../../../netcode/bit-stream.js';
import { append, newTrack, type SamplePoint } from '../history/track.js';
import { findSeries } from '../scenes.js';
import { type Codec, continuousRows, type Update } from './codec.js';
import { Curve, type CurveCoding, type Path, readCurve, readPoint, writeCurve, writePoint } from './curve.js';
import { PacketFraming } from './packet.js';
import { predictPaths, type SendingTwin } from './predict-paths.js';
import { describeCoding, type WindowSettings } from './settings.js';
import { ColumnCoder, type ColumnHistory } from './window-columns.js';

/** A player's past, as a packet tells it. */
interface History {
  /** The position by age. It has a knot at each row of the packet. */
  positions: Curve;
  /** One for each of the settings' columns. */
  columns: ColumnHistory[];
}

export class WindowCodec implements Codec<History> {
  private readonly framing: PacketFraming;
  private readonly rowsBack: number[];
  private readonly pastCoding: CurveCoding;
  private readonly coders: ColumnCoder[];
  private readonly gaps: number[];

  constructor(
    private readonly settings: WindowSettings,
    private readonly twin: SendingTwin,
  ) {
    const { format, version = null } = twin;
    const { model, rowsBack, columns, pastQuantum, growth, isSmooth } = settings;
    if (model !== version)
      throw new RangeError(
        `model: the settings are for the model ${model}, and this twin is ${version}. Give both ends the same model.`,
      );
    this.framing = new PacketFraming(describeCoding(settings));
    this.rowsBack = [0, ...rowsBack];
    this.pastCoding = { quantum: pastQuantum, growth, isSmooth };
    const others = format.columns.filter(({ kind }) => kind !== 'position');
    this.coders = columns.map(({ name, step }) => {
      const spec = findSeries(others, name);
      if (spec) return new ColumnCoder(format, spec, step);
      const names = others.map((other) => other.name).join(', ');
      throw new RangeError(
        `columns: "${name}" cannot be sent. Besides its position, the game has: ${names}.`,
      );
    });
    this.gaps = format.timing.horizons;
  }

  encode(samplePoints: SamplePoint[]): Uint8Array[] {
    return samplePoints.map((point) =>
      this.framing.write(point.track.ticks[point.row]!, (writer) => this.writeHistory(writer, point)),
    );
  }

  decode(packet: Uint8Array, nowTick: number): Update<History> {
    return this.framing.read(packet, nowTick, (reader) => this.readHistory(reader));
  }

  paths(updates: Update<History>[]): Path[] {
    const windows = updates.map((update) => this.windowOf(update));
    return predictPaths(this.twin, windows, this.gaps).map(({ curve }) => curve);
  }

  /** The usual number of ticks between one row of a packet and the next. */
  private usualGap(index: number): number {
    return Math.round((this.rowsBack[index + 1]! - this.rowsBack[index]!) * this.twin.format.profile.spacing);
  }

  private writeHistory(writer: BitWriter, point: SamplePoint): void {
    const { format } = this.twin;
    const { origin, quantum } = this.settings;
    const { ticks, cells } = point.track;
    const available = continuousRows(format, point, this.rowsBack.at(-1)!);
    const rows = this.rowsBack.filter((back) => back <= available).map((back) => point.row - back);
    const ages = rows.map((row) => ticks[point.row]! - ticks[row]!);
    writer.unsigned(this.rowsBack.length - rows.length);
    writer.group(ages.slice(1).map((age, at) => age - ages[at]! - this.usualGap(at)));

    const position = format.axes.map((axis) => cells[point.row * format.width + axis]!);
    const start = writePoint(writer, position, origin, quantum);
    // The past moves with the rounded position, so that the rounding does not look like a velocity.
    const past = format.axes.map((column, axis) =>
      rows.map((row) => cells[row * format.width + column]! - position[axis]! + start[axis]!),
    );
    writeCurve(writer, new Curve(ages, past), start, this.pastCoding);
    for (const coder of this.coders) coder.write(writer, point, rows, ages);
  }

  private readHistory(reader: BitReader): History {
    const { origin, quantum } = this.settings;
    const rowCount = this.rowsBack.length - reader.unsigned();
    if (rowCount < 1) throw new PacketError('the packet holds no row');
    const ages = [0];
    reader.group(rowCount - 1).forEach((excess, at) => {
      const gap = this.usualGap(at) + excess;
      const rows = this.rowsBack[at + 1]! - this.rowsBack[at]!;
      if (gap < rows || gap > rows * this.twin.format.timing.maxGap)
        throw new PacketError("the packet's rows are out of order, or too far apart");
      ages.push(ages[at]! + gap);
    });
    const positions = readCurve(reader, ages, readPoint(reader, origin, quantum), this.pastCoding);
    return { positions, columns: this.coders.map((coder) => coder.read(reader, ages)) };
  }

  /** The ages of the rebuilt rows: the packet's, those between them, and older ones as far as the features look. */
  private windowAges(knots: number[]): number[] {
    const { profile, timing } = this.twin.format;
    const ages = [0];
    for (let knot = 1; knot < knots.length; knot++) {
      const rows = this.rowsBack[knot]! - this.rowsBack[knot - 1]!;
      const ticks = knots[knot]! - knots[knot - 1]!;
      for (let row = 1; row <= rows; row++) ages.push(knots[knot - 1]! + Math.floor((ticks * row) / rows));
    }
    // A packet with fewer rows than usual begins at a teleport or an arrival, and so must its window.
    if (knots.length === this.rowsBack.length)
      while (ages.at(-1)! <= timing.lags.at(-1)!) ages.push(ages.at(-1)! + Math.ceil(profile.spacing));
    return ages;
  }

  private windowOf({ tick, body: { positions, columns } }: Update<History>): SamplePoint {
    const { format } = this.twin;
    const ages = this.windowAges(positions.knots);
    const track = newTrack({ player: '', categories: format.profile.vocabularies }, format, ages.length);
    // An input that is not sent is at rest, and any other such column is empty.
    const values = Float64Array.from(format.columns, ({ input }) => input?.neutral ?? NaN);
    for (const age of ages.reverse()) {
      format.axes.forEach((column, axis) => (values[column] = positions.at(age, axis)));
      this.coders.forEach(({ spec }, at) => (values[spec.at] = columns[at]!(age)));
      append(format, track, tick - age, values);
    }
    return { track, row: track.length - 1, match: [track] };
  }
}
