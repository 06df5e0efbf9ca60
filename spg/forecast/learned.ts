import type { StoredModel } from '../../aif/sdk/index.js';
import { ColumnHead } from './column-head.js';
import { type Batch, Features } from './features/features.js';
import type { Scene } from './features/scene.js';
import type { Path } from './forecast.js';
import { type Learned, presentValues } from './forecaster.js';
import { type ForecastManifest, weightsFile } from './manifest.js';
import { MotionHead } from './motion-head.js';
import { motionPath } from './motion-path.js';
import { Network } from './network.js';
import { RowFormat } from './row-format.js';
import type { Spot } from './track.js';

/** A stored forecast's networks, ready to run on the backend that has been selected. */
export async function loadLearned(stored: StoredModel, manifest: ForecastManifest): Promise<Learned> {
  const { layout, outline, view, scaling, tuning, motion } = manifest;
  const format = new RowFormat(layout, outline);
  const features = new Features(format, view, scaling);
  const { aheads: knots } = format.timing;
  const read = async (name: Parameters<typeof weightsFile>[0]): Promise<Float32Array> =>
    new Float32Array(Uint8Array.from(await stored.read(weightsFile(name))).buffer);
  const [motionWeights, columnWeights] = await Promise.all([
    motion && read('motion'),
    Promise.all(manifest.columns.map(({ owner }) => read(owner))),
  ]);
  const mover = motion && {
    network: new Network(motion.shape, motionWeights!),
    model: {
      format,
      tuning,
      head: new MotionHead(format.axes.length, knots, motion.misses),
      gaps: motion.gaps,
    },
  };
  const parts = manifest.columns.flatMap(({ shape, columns }, at) => {
    const specs = columns.map((column) => ({
      ...column,
      spec: format.columns.find(({ name }) => name === column.name)!,
    }));
    const head = new ColumnHead(specs, outline.vocabularies, knots);
    const targets = head.targets.filter(
      (_, each) => columns[each]!.learnedError < columns[each]!.classicError,
    );
    return targets.length > 0 ? [{ network: new Network(shape, columnWeights[at]!), head, targets }] : [];
  });

  function look(spots: Spot[]): { batch: Batch; paths: Path[] } {
    const batch = features.newBatch(spots.length);
    const scenes = spots.map((spot, row): Scene => features.write(spot, batch, row));
    if (!mover) return { batch, paths: spots.map(() => () => undefined) };
    const outputs = mover.network.run(batch);
    const { model } = mover;
    return {
      batch,
      paths: scenes.map((scene, row) => motionPath(model, scene, outputs, row * model.head.outputCount)),
    };
  }

  return {
    version: stored.hash,
    format,
    tuning,
    paths: (spots) => look(spots).paths,
    predict(spots, aheads) {
      const { batch, paths } = look(spots);
      const answers = spots.map((spot, row) => ({ path: paths[row]!, values: presentValues(format, spot) }));
      aheads.forEach((ahead, row) => features.writeAhead(ahead, batch, row));
      for (const { network, head, targets } of parts) {
        const outputs = network.run(batch);
        answers.forEach(({ values }, row) => {
          for (const target of targets) {
            const { at } = target.spec;
            values[at] = head.value(target, values[at]!, aheads[row]!, outputs, row * head.outputCount);
          }
        });
      }
      return answers;
    },
    close() {
      for (const part of [mover, ...parts]) part?.network.dispose();
    },
  };
}
