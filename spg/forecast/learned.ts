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
import { cellOf, type Spot } from './track.js';

/** A forecast as plain data, which can go to a thread. */
export interface ForecastData {
  version: string;
  manifest: ForecastManifest;
  /** By `weightsFile`. */
  weights: Record<string, Float32Array>;
}

export async function readForecastData(
  stored: StoredModel,
  manifest: ForecastManifest,
): Promise<ForecastData> {
  const networks = [
    ...(manifest.motion ? (['motion'] as const) : []),
    ...manifest.columns.map(({ owner }) => owner),
  ];
  const read = async (file: string): Promise<[string, Float32Array]> => [
    file,
    new Float32Array(Uint8Array.from(await stored.read(file)).buffer),
  ];
  const weights = Object.fromEntries(await Promise.all(networks.map(weightsFile).map(read)));
  return { version: stored.hash, manifest, weights };
}

/** A forecast's networks, ready to run on the backend that has been selected. */
export function loadLearned({ version, manifest, weights }: ForecastData): Learned {
  const { layout, outline, view, scaling, tuning, motion } = manifest;
  const format = new RowFormat(layout, outline);
  const features = new Features(format, view, scaling);
  const { aheads: knots } = format.timing;
  const mover = motion && {
    network: new Network(motion.shape, weights[weightsFile('motion')]!),
    model: {
      format,
      tuning,
      head: new MotionHead(format.axes.length, knots, motion.misses),
      gaps: motion.gaps,
    },
  };
  const parts = manifest.columns.map(({ owner, shape, columns }) => {
    const specs = columns.map((column) => ({
      ...column,
      spec: format.columns.find(({ name }) => name === column.name)!,
    }));
    const head = new ColumnHead(specs, outline.vocabularies, knots);
    const targets = head.targets.filter(
      (_, each) => columns[each]!.learnedError < columns[each]!.classicError,
    );
    return { network: new Network(shape, weights[weightsFile(owner)]!), head, targets };
  });
  const predictors = format.columns.map(({ at }) => {
    const part = parts.findIndex(({ head }) => head.targets.some(({ spec }) => spec.at === at));
    const head = parts[part]?.head;
    return head && { part, head, target: head.targets.find(({ spec }) => spec.at === at)! };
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
    version,
    format,
    tuning,
    paths: (spots) => look(spots).paths,
    predict(spots, aheads) {
      const { batch, paths } = look(spots);
      const answers = spots.map((spot, row) => ({ path: paths[row]!, values: presentValues(format, spot) }));
      aheads.forEach((ahead, row) => features.writeAhead(ahead, batch, row));
      for (const { network, head, targets } of parts) {
        if (targets.length === 0) continue;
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
    outlooks(spots, aheads) {
      const { batch, paths } = look(spots);
      aheads.forEach((ahead, row) => features.writeAhead(ahead, batch, row));
      const outputs = parts.map(({ network }) => network.run(batch));
      return spots.map((spot, row) => ({
        path: paths[row]!,
        odds(column, truth) {
          const predictor = predictors[column];
          if (!predictor) return undefined;
          const { part, head, target } = predictor;
          return head.odds(
            target,
            cellOf(format, spot, column),
            truth,
            outputs[part]!,
            row * head.outputCount,
          );
        },
      }));
    },
    close() {
      for (const part of [mover, ...parts]) part?.network.dispose();
    },
  };
}
