// What happened, against what the twin expected and how sure it was.
import { noise } from '../../../netcode/random.js';
import type { AiName } from '../../game/columns.js';
import { clamp } from '../../game/layout.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { SamplePoint, Track } from '../../twin/history/track.js';
import { type PositionEstimate, Prediction } from '../../twin/prediction.js';
import { findSeries } from '../../twin/scenes.js';
import type { SceneWriter } from '../../twin/twin.js';
import {
  type Block,
  changesAt,
  type EvidenceFilter,
  forEachStep,
  hasPosition,
  requireInput,
  speedAt,
} from '../evidence-filter.js';
import type { Observe, Signal, SignalSource } from './signal.js';

/** After a gap, the networks need this many real rows to go by. */
const SETTLING_ROWS = 9;
/** Neighbouring rows say much the same, so the networks look at about so many of a block. */
const ROWS_LOOKED_AT = 15;
/** In radii. A respawn is then no worse than any other clear miss. */
const MISS = { least: 0.05, most: 4 };
/** Someone who rests, or holds one direction, is easy to predict and yet honest. */
const FEWEST_INPUT_CHANGES = 2;

const [MOTION, PUSH, INPUT, STATE] = [0, 1, 2, 3];
const SIGNALS: Signal[] = [
  {
    name: 'motion',
    family: 'motion',
    reach: 2.5,
    minSpread: 0.08,
    reasons: {
      high: (value, usual) =>
        `strayed from the twin's predicted path ${Math.exp(value - usual).toFixed(1)} times as far as honest players do`,
      low: (value, usual) =>
        `moved too perfectly: ${Math.exp(usual - value).toFixed(1)} times as close to the twin's predicted path as honest players`,
    },
  },
  {
    name: 'push',
    family: 'push',
    reach: 0.5,
    minSpread: 0.05,
    reasons: { high: () => 'sped up, slowed down and turned harder than the twin predicted' },
  },
  {
    name: 'input',
    family: 'input',
    reach: 2,
    minSpread: 0.03,
    reasons: {
      high: () => 'gave input that the twin finds far less likely than that of honest players',
      low: () => 'gave input that is far more regular than that of honest players',
    },
  },
  {
    name: 'state',
    family: 'state',
    reach: 2,
    minSpread: 0.03,
    reasons: { high: () => 'changed state in ways that the twin did not expect' },
  },
];

/** The signs that rest on each AI AIM's answers. */
export const SIGNALS_OF_AIM: Record<AiName, string[]> = {
  'gse-ai': ['input'],
  'pe-ai': ['motion', 'push', 'state'],
  'be-ai': ['state'],
  're-ai': ['state'],
};

interface Look extends SamplePoint {
  block: number;
}

export class PredictionResiduals implements SignalSource {
  readonly signals = SIGNALS;
  private readonly share: number;
  private readonly weight: number;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly writer: SceneWriter,
  ) {
    this.share = Math.min(1, ROWS_LOOKED_AT / filter.blockRows);
    this.weight = 1 / (this.share * filter.blockRows);
  }

  *questions(blocks: Block[]): Generator<Scenes> {
    const { writer } = this;
    const { axes, columns } = writer.format;
    const wanted = axes.map((axis) => columns[axis]!.name);
    for (const looks of writer.splitIntoMessages(blocks.flatMap((block, at) => this.looksAt(block, at)))) {
      const gaps = looks.map(({ track, row }) => track.ticks[row + 1]! - track.ticks[row]!);
      yield this.rounded(writer.scenes(looks, { gaps, wanted, isAudit: true }));
    }
  }

  read(blocks: Block[], observe: Observe, answers: GSp[]): void {
    const { columns, inputCount } = this.filter.format;
    const looks = blocks.flatMap((block, at) => this.looksAt(block, at));
    let first = 0;
    for (const answer of answers) {
      const prediction = new Prediction(answer, columns);
      answer.gaps.forEach((gap, at) =>
        this.readMotion(looks[first + at]!, prediction.estimate(at), gap, observe),
      );
      // How much more surprising each row was than the twin itself expected it to be.
      for (const { name, input } of columns) {
        const [signal, weight] = input ? [INPUT, this.weight / inputCount] : [STATE, this.weight];
        findSeries(answer.surprises, name)?.values.forEach((value, at) =>
          observe(looks[first + at]!.block, signal, value, weight),
        );
      }
      first += answer.gaps.length;
    }
  }

  /** The networks ask whether a value has changed at all, and the answer must not depend on its last digits. */
  private rounded(scenes: Scenes): Scenes {
    const { filter } = this;
    for (const { name, kind, at } of filter.format.columns) {
      if (kind === 'position' || kind === 'category' || kind === 'digital') continue;
      for (const columns of [scenes.own.columns, scenes.observed]) {
        const values = findSeries(columns, name)?.values ?? [];
        for (let row = 0; row < values.length; row++) values[row] = filter.rounded(at, values[row]!);
      }
    }
    return scenes;
  }

  /** Each is at the row before the one that is judged. They are picked unevenly, so that no rhythm can miss them. */
  private looksAt(block: Block, at: number): Look[] {
    const { format, cadence } = this.filter;
    const { track, match } = block;
    const looks: Look[] = [];
    let changes = 0;
    const look = (row: number): void => {
      for (let input = 0; input < format.inputCount; input++)
        if (changesAt(format, track, row, input)) changes++;
      if (noise(0, track.ticks[row]! % 2 ** 31) < this.share && this.hasPositions(track, row))
        looks.push({ track, match, row: row - 1, block: at });
    };
    forEachStep(requireInput(block), look, SETTLING_ROWS);
    return cadence.needsInput && changes < FEWEST_INPUT_CHANGES ? [] : looks;
  }

  /** A row with no position is a gap to the networks too, whatever else it holds. */
  private hasPositions(track: Track, row: number): boolean {
    const { format } = this.filter;
    for (let at = row; at > row - SETTLING_ROWS; at--) if (!hasPosition(format, track, at)) return false;
    return true;
  }

  private readMotion(
    { track, row, block }: Look,
    place: PositionEstimate | undefined,
    ahead: number,
    observe: Observe,
  ): void {
    const { format, rounding } = this.filter;
    const { width, axes } = format;
    if (!place?.radius || !(speedAt(format, track, row + 1) * ahead > rounding)) return;
    const stretch = ahead / (track.ticks[row]! - track.ticks[row - 1]!);
    let [missed, turned, along] = [0, 0, 0];
    axes.forEach((column, axis) => {
      const here = track.cells[row * width + column]!;
      const miss = track.cells[(row + 1) * width + column]! - place.position[axis]!;
      const turn = place.position[axis]! - here - stretch * (here - track.cells[(row - 1) * width + column]!);
      missed += miss * miss;
      turned += turn * turn;
      along += miss * turn;
    });
    // With rounding added to both, a miss and a radius that are far below it are alike, whatever their ratio.
    const [miss, radius] = [Math.hypot(Math.sqrt(missed), rounding), Math.hypot(place.radius, rounding)];
    observe(block, MOTION, Math.log(clamp(miss / radius, MISS.least, MISS.most)), this.weight);
    // This one has a sign, so rounding cancels out of it, and it can see what is far smaller.
    if (Math.sqrt(turned) > place.radius)
      observe(block, PUSH, clamp(along / Math.sqrt(turned) / place.radius, -1, 1), this.weight);
  }
}
