import { InputError } from '../../../aif/sdk/index.js';
import type { GMp, GMStar } from '../../game/messages/wire.generated.js';
import type { OutputName } from '../export/signature.js';
import { gapCount } from '../scenes.js';
import { type CallPlan, formatShape, shapeOf } from './check-signature.js';
import { describeRuntimeError, type Session, type Tensors } from './runtime.js';
import { type Batch, type Outputs, SceneTensors } from './scene-tensors.js';

/** The indexes below `count`, in groups of `size`. The last index is repeated to fill the last group. */
function paddedGroups(count: number, size = count): number[][] {
  return Array.from({ length: count === 0 ? 0 : Math.ceil(count / size) }, (_, group) =>
    Array.from({ length: size }, (_, at) => Math.min(group * size + at, count - 1)),
  );
}

/** Answers scenes with an ONNX file. One that fixes its number of players or gaps is run as often as it takes. */
export class OnnxModel {
  constructor(
    private readonly file: string,
    private readonly session: Session,
    private readonly plan: CallPlan,
  ) {}

  async predict(star: Pick<GMStar, 'scenes' | 'inputs'>): Promise<GMp> {
    const { scenes } = star;
    const { inputs, sizes } = this.plan;
    const tensors = new SceneTensors(this.plan, star);
    const names = this.plan.outputs.filter((name) => this.isWanted(name, scenes.wanted));
    const outputs: Outputs = {};
    if (names.length === 0) return tensors.answer(outputs);
    const gapsPerScene = gapCount(scenes);
    for (const players of paddedGroups(scenes.players.length, sizes.P)) {
      for (const gaps of paddedGroups(gapsPerScene, sizes.G)) {
        const batch = { scenes: players, gaps };
        const feeds = Object.fromEntries(inputs.map((name) => [name, tensors.input(name, batch)]));
        const results = await this.run(feeds, names, batch);
        for (const name of names) {
          const { data } = results[name]!;
          const width = data.length / players.length / gaps.length;
          const whole = (outputs[name] ??= new Float32Array(scenes.gaps.length * width));
          let from = 0;
          for (const scene of players)
            for (const gap of gaps)
              for (let cell = 0; cell < width; cell++)
                whole[(scene * gapsPerScene + gap) * width + cell] = data[from++]!;
        }
      }
    }
    return tensors.answer(outputs);
  }

  private isWanted(output: OutputName, wanted: string[]): boolean {
    const { predicted, axes } = this.plan;
    return (output === 'columns' ? predicted : axes).some(({ name }) => wanted.includes(name));
  }

  /** A file's declared shapes bind nothing, so those of every result are checked. */
  private async run(feeds: Tensors, names: OutputName[], { scenes, gaps }: Batch): Promise<Tensors> {
    const given = (): string =>
      Object.entries(feeds)
        .map(([name, { dims }]) => `"${name}" ${formatShape(dims)}`)
        .join(', ') || 'no input';
    const results = await this.session.run(feeds, names).catch((error: unknown) => {
      throw new InputError(
        `${this.file}: failed on ${given()}: ${describeRuntimeError(error)}. ` +
          'It must take every size that it declares dynamic, rows of NaN, and category indexes past the end of its lists.',
        { cause: error },
      );
    });
    for (const name of names) {
      const found = formatShape(results[name]!.dims);
      const expected = formatShape(shapeOf(name, { ...this.plan.sizes, P: scenes.length, G: gaps.length }));
      if (found === expected) continue;
      throw new InputError(
        `${this.file}: on ${given()}, the output "${name}" has the shape ${found}, where ${expected} is expected. ` +
          'If the graph only takes one number of players or gaps, export it with that size fixed in its inputs.',
      );
    }
    return results;
  }
}
