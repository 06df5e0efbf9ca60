// The second GSE's logic: it joins the AI AIMs' answers into GSp, and falls back on the classic methods. Any of those
// AIMs may be a third party's, so nothing in an answer is trusted.
import { AI_NAMES, type AiName, type ColumnSpec } from '../../game/columns.js';
import { standInInput } from '../../game/layout.js';
import type { GMp, GSp, Scenes, Series } from '../../game/messages/wire.generated.js';
import {
  bestClassic,
  type ClassicMethod,
  type ClassicMove,
  DeadReckoning,
  MOTION_METHODS,
  UNTUNED,
  UNTUNED_DAMPING,
} from '../classic/dead-reckoning.js';
import {
  confirmedScale,
  contradictsLastStep,
  sourcesByName,
  type VelocitySource,
} from '../classic/logged-velocity.js';
import { RowFormat } from '../history/row-format.js';
import { entryForGap } from '../model-files/manifest.js';
import type { TwinModel } from '../model-files/model.js';
import { CategoryTable, findSeries, gapCount } from '../scenes.js';

export type AiAnswers = Partial<Record<AiName, GMp>>;

const LEARNED = MOTION_METHODS.indexOf('learned');

/** The AI AIMs that own a column which the scenes ask for or observe. */
export function requestedAims(columns: ColumnSpec[], { wanted, observed }: Scenes): AiName[] {
  const requested = columns.filter(({ name }) => wanted.includes(name) || findSeries(observed, name));
  return AI_NAMES.filter((name) => requested.some(({ owner }) => owner === name));
}

/** Why an answer cannot be used, if it cannot. */
export function findAnswerError({ gaps }: Scenes, { columns, radii, surprises }: GMp): string | undefined {
  const lists = [...columns, ...surprises, ...(radii.length > 0 ? [{ name: 'radii', values: radii }] : [])];
  const wrongLength = lists.find(({ values }) => values.length !== gaps.length);
  return (
    wrongLength &&
    `"${wrongLength.name}" has ${wrongLength.values.length} values, where the scenes have ${gaps.length} gaps in all`
  );
}

/**
 * Gives a column other than a position at every gap: the answer's value if it has one, or else the last known value.
 */
export function completeColumn(scenes: Scenes, { name, kind, input }: ColumnSpec, answer?: GMp): Series {
  const history = findSeries(scenes.own.columns, name)!;
  const answered = answer && findSeries(answer.columns, name);
  const table = new CategoryTable();
  const gapsPerScene = gapCount(scenes);
  const values = new Float64Array(scenes.gaps.length);
  for (let at = 0; at < values.length; at++) {
    const predicted = answered?.values[at] ?? NaN;
    const last = history.values[Math.floor(at / gapsPerScene) * scenes.own.length]!;
    if (kind === 'category')
      values[at] = table.codeOf(answered?.categories[predicted] ?? history.categories[last]);
    else if (Number.isFinite(predicted)) values[at] = input ? standInInput(input, predicted) : predicted;
    else values[at] = input?.isOneShot ? input.neutral : last;
  }
  return { name, values, categories: table.texts };
}

/** The dead reckoning of one message's scenes. */
interface Fallback {
  methodAt(scene: number, gap: number): ClassicMethod;
  move: ClassicMove;
}

export class SecondGse {
  readonly format: RowFormat;
  private readonly reckoning: DeadReckoning;
  /** For each range of gap lengths, the classic method that did best on validation. */
  private readonly fallbacks: { ahead: number; method: ClassicMethod }[];
  /** The columns whose names suggest velocities. They are used only when there is no model. */
  private readonly namedVelocities: VelocitySource[];

  constructor({ layout, measured }: Pick<TwinModel, 'layout' | 'measured'>) {
    this.format = new RowFormat(layout, measured?.outline);
    this.namedVelocities = measured ? [] : sourcesByName(this.format);
    const untuned = { ...UNTUNED, velocity: { sources: this.namedVelocities, ...UNTUNED_DAMPING } };
    this.reckoning = new DeadReckoning(this.format, measured?.tuning ?? untuned);
    this.fallbacks = measured?.motion?.gaps.map(({ ahead, errors, method }) => ({
      ahead,
      method: method === 'learned' ? bestClassic(errors) : method,
    })) ?? [{ ahead: Infinity, method: 'linear' }];
  }

  /** The caller leaves out any answer in which `findAnswerError` finds an error. */
  join(scenes: Scenes, answers: AiAnswers): GSp {
    const { id, players, ticks, place, gaps } = scenes;
    const wanted = this.format.columns.filter(({ name }) => scenes.wanted.includes(name));
    const others = wanted
      .filter(({ kind }) => kind !== 'position')
      .map((spec) => completeColumn(scenes, spec, spec.owner && answers[spec.owner]));
    const { moves, radii, methods } = wanted.some(({ kind }) => kind === 'position')
      ? this.completeMotion(scenes, answers['pe-ai'])
      : { moves: [], radii: new Float32Array(0), methods: new Uint8Array(0) };
    const surprises = this.format.columns.flatMap(
      ({ name, owner }) => (owner && findSeries(answers[owner]?.surprises ?? [], name)) ?? [],
    );
    const unanswered = requestedAims(this.format.columns, scenes).filter((name) => !answers[name]);
    return {
      id,
      players,
      ticks,
      place,
      gaps,
      columns: [...moves, ...others],
      radii,
      methods,
      surprises,
      unanswered,
    };
  }

  private createFallback(scenes: Scenes): Fallback {
    const { format, namedVelocities, reckoning, fallbacks } = this;
    if (namedVelocities.length === 0)
      return { methodAt: (_, gap) => entryForGap(fallbacks, gap).method, move: reckoning.forScenes(scenes) };
    const scales = scenes.players.map((_, scene) => confirmedScale(format, scenes, scene, namedVelocities));
    const methods = scales.map((scale, scene): ClassicMethod => {
      if (!Number.isNaN(scale)) return 'velocity';
      return contradictsLastStep(format, scenes, scene, namedVelocities) ? 'hold' : 'linear';
    });
    return { methodAt: (scene) => methods[scene]!, move: reckoning.forScenes(scenes, scales) };
  }

  /** Takes PE-AI's moves where all axes are finite, and dead reckoning's at the other gaps. */
  private completeMotion(scenes: Scenes, answer?: GMp): Pick<GSp, 'radii' | 'methods'> & { moves: Series[] } {
    const { axes, columns } = this.format;
    const { gaps } = scenes;
    const moves = axes.map((column) => {
      const { name } = columns[column]!;
      const values =
        findSeries(answer?.columns ?? [], name)?.values.slice() ?? new Float64Array(gaps.length).fill(NaN);
      return { name, values, categories: [] };
    });
    const methods = new Uint8Array(gaps.length).fill(LEARNED);
    const radii = new Float32Array(gaps.length);
    const gapsPerScene = gapCount(scenes);
    let classic: Fallback | undefined;
    gaps.forEach((gap, at) => {
      const radius = answer?.radii[at] ?? NaN;
      radii[at] = radius >= 0 && radius < Infinity ? radius : NaN;
      if (moves.every(({ values }) => Number.isFinite(values[at]))) return;
      const scene = Math.floor(at / gapsPerScene);
      classic ??= this.createFallback(scenes);
      const method = classic.methodAt(scene, gap);
      for (const [axis, { values }] of moves.entries()) values[at] = classic.move(method, scene, axis, gap);
      methods[at] = MOTION_METHODS.indexOf(method);
    });
    return { moves, radii, methods };
  }
}
