import * as tf from '@tensorflow/tfjs-core';
import type { Random } from '../../netcode/random.js';
import type { Engine, Layout } from '../game/layout.generated.js';
import type { Episode } from './episodes.js';
import { DISTANCE_FLOOR } from './input-task.js';
import { type ColumnEncoding, difference, FINEST_STEP } from './state-encoding.js';
import { type ActorView, STATE_HISTORY_TICKS, StateFeatures, STAY_LOGIT } from './state-features.js';
import type { Task } from './task.js';

function viewAt({ state, inputs }: Episode, tick: number): ActorView {
  return {
    state: (column, back) => state[column]![Math.max(0, tick - back)]!,
    input: inputs.length > 0 ? (input) => inputs[input]![tick + 1]! : undefined,
  };
}

/**
 * Through a gap a network is fed its own predictions, whose columns never agree with each other as real ones do.
 * Trained on clean states alone it drifts off, so training disturbs them, and the target stays the true state.
 */
function disturbed(view: ActorView, encodings: ColumnEncoding[], random: Random): ActorView {
  // A third of the samples stay clean, and the rest are off by up to the column's usual miss.
  const strength = Math.max(0, 1.5 * random() - 0.5);
  const offsets = encodings.map(({ miss, step, categories }) => {
    const size = step === FINEST_STEP && categories.length === 0 ? strength * miss : 0;
    return Array.from({ length: STATE_HISTORY_TICKS }, () => size && size * (2 * random() - 1));
  });
  return { ...view, state: (column, back) => view.state(column, back) + offsets[column]![back]! };
}

/**
 * The task of PE-AI, BE-AI or RE-AI: the engine's columns one tick on, given that tick's input.
 * A row of targets holds the outputs wanted, then the head start of each category's present value.
 */
export function stateTask(layout: Layout, encodings: ColumnEncoding[], engine: Engine): Task {
  const features = new StateFeatures(layout, encodings, engine);
  const { targets, featureCount, outputCount, aliveColumn } = features;
  const categories = targets.filter(({ declared }) => declared.kind === 'category');
  const maskOf = (...kinds: string[]): number[] =>
    targets.flatMap(({ declared, width }) =>
      Array<number>(width).fill(Number(kinds.includes(declared.kind))),
    );
  const [positionMask, numberMask] = [maskOf('position'), maskOf('number', 'angle')];
  const hasPositions = positionMask.includes(1);

  const measure = (categoryError: (logits: tf.Tensor, wanted: tf.Tensor) => tf.Tensor): Task['loss'] => {
    return (outputs, rows) => {
      const cut = (from: tf.Tensor2D, offset: number, width: number): tf.Tensor =>
        tf.slice(from, [0, offset], [-1, width]);
      // Distances and absolute errors, not squares: a teleport or a hit then pulls no harder than any other miss.
      const miss = tf.sub(outputs, cut(rows, 0, outputCount));
      const parts = [tf.sum(tf.mul(tf.abs(miss), numberMask), 1)];
      if (hasPositions)
        parts.push(tf.sqrt(tf.add(tf.sum(tf.mul(tf.square(miss), positionMask), 1), DISTANCE_FLOOR ** 2)));
      for (const { offset, width } of categories) {
        const logits = tf.add(cut(outputs, offset, width), cut(rows, outputCount + offset, width));
        parts.push(categoryError(logits, cut(rows, offset, width)));
      }
      return tf.mean(parts.reduce((sum, part) => tf.add(sum, part)));
    };
  };

  return {
    featureCount,
    hidden: [48, 48],
    outputCount,
    targetCount: 2 * outputCount,
    learningRate: 0.006,
    maxEpochs: 20,
    loss: measure((logits, wanted) => tf.neg(tf.sum(tf.mul(tf.logSoftmax(logits), wanted), 1))),
    error: measure((logits, wanted) =>
      tf.cast(tf.notEqual(tf.argMax(logits, 1), tf.argMax(wanted, 1)), 'float32'),
    ),
    isSample({ state, isReal, ticks }, tick) {
      const isRespawn =
        hasPositions && state[aliveColumn]?.[tick] === 0 && state[aliveColumn][tick + 1] !== 0;
      return tick + 1 < ticks && isReal[tick + 1] === 1 && !isRespawn;
    },
    fill(episode, tick, batch, row, random) {
      const view = random ? disturbed(viewAt(episode, tick), encodings, random) : viewAt(episode, tick);
      features.write(view, batch.features, row * featureCount);
      for (const target of targets) {
        const { declared, encoding, column, offset } = target;
        // A position is judged by its move, since nothing that the network sees could tell it of an offset.
        const present = declared.kind === 'position' ? episode.state[column]![tick]! : view.state(column, 0);
        const next = episode.state[column]![tick + 1]!;
        const at = 2 * row * outputCount + offset;
        if (declared.kind !== 'category') {
          batch.targets[at] =
            (difference(declared, present, next) - features.classicChange(view, target)) / encoding.miss;
        }
        encoding.categories.forEach((category, index) => {
          batch.targets[at + index] = Number(category === next);
          batch.targets[at + outputCount + index] = category === present ? STAY_LOGIT : 0;
        });
      }
    },
  };
}
