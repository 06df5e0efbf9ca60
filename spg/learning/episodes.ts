import { createHash } from 'node:crypto';
import { createRandom, shuffled } from '../../netcode/random.js';
import type { Layout } from '../game/layout.generated.js';
import { matchRows, Origin } from '../messages/frame.js';
import type { Frame } from '../messages/wire.generated.js';
import { TracedMatch } from '../recordings/traced-match.js';

/** One actor over ticks that follow each other, in the layout's order of columns. */
export interface Episode {
  actor: number;
  firstTick: number;
  ticks: number;
  state: Float32Array[];
  /** Empty for a CPU actor. */
  inputs: Float32Array[];
  /** 0 where something stood in for the player's input. Nothing is learned from such a tick. */
  isReal: Uint8Array;
}

export interface Dataset {
  layout: Layout;
  episodes: Episode[];
  /** Of the values, so the same play gives the same hash from any trace. */
  hash: string;
}

/** About 400 MB for the arena, and 23 hours of one player. */
export const MAX_ACTOR_TICKS = 5_000_000;
const FIRST_CAPACITY = 256;

function resized<T extends Float32Array | Uint8Array>(values: T, length: number): T {
  const copy = new (values.constructor as new (length: number) => T)(length);
  copy.set(values.subarray(0, length));
  return copy;
}

function withCapacity(episode: Episode, length: number): Episode {
  const each = (values: Float32Array): Float32Array => resized(values, length);
  const { state, inputs, isReal } = episode;
  return Object.assign(episode, {
    state: state.map(each),
    inputs: inputs.map(each),
    isReal: resized(isReal, length),
  });
}

class EpisodeBuilder {
  readonly episodes: Episode[] = [];
  actorTicks = 0;
  private readonly open = new Map<number, { episode: Episode; lastTick: number }>();

  add({ tick, actors, inputs }: Frame): void {
    this.actorTicks += actors.ids.length;
    matchRows(actors.ids, inputs.ids).forEach((inputRow, row) => {
      const actor = actors.ids[row]!;
      const earlier = this.open.get(actor);
      const inputCount = inputRow < 0 ? 0 : inputs.columns.length;
      const episode =
        earlier?.lastTick === tick - 1
          ? earlier.episode
          : this.begin(actor, tick, actors.columns.length, inputCount);
      this.open.set(actor, { episode, lastTick: tick });
      const at = episode.ticks++;
      if (at === episode.isReal.length) withCapacity(episode, Math.max(FIRST_CAPACITY, Math.ceil(at * 1.5)));
      episode.state.forEach((values, column) => (values[at] = actors.columns[column]!.values[row]!));
      episode.inputs.forEach((values, column) => (values[at] = inputs.columns[column]!.values[inputRow]!));
      episode.isReal[at] = actors.origins[row] === Origin.real ? 1 : 0;
    });
  }

  private begin(actor: number, firstTick: number, stateCount: number, inputCount: number): Episode {
    const columns = (length: number): Float32Array[] => Array.from({ length }, () => new Float32Array(0));
    this.episodes.push({
      actor,
      firstTick,
      ticks: 0,
      state: columns(stateCount),
      inputs: columns(inputCount),
      isReal: new Uint8Array(0),
    });
    return this.episodes.at(-1)!;
  }
}

/**
 * The match in a trace, as the server came to know it: each tick after its last rollback.
 * The input that was lost is in the trace too, and is not read.
 */
export async function readEpisodes(path: string, warn: (message: string) => void): Promise<Dataset> {
  const builder = new EpisodeBuilder();
  const match = new TracedMatch(path, warn);
  for await (const frame of match.finalFrames()) {
    builder.add(frame);
    if (builder.actorTicks < MAX_ACTOR_TICKS) continue;
    warn(
      `${path} holds over ${MAX_ACTOR_TICKS} actor-ticks, so only its first ${frame.tick} ticks are used.`,
    );
    break;
  }
  return datasetOf(
    match.layout,
    builder.episodes.map((episode) => withCapacity(episode, episode.ticks)),
  );
}

export function datasetOf(layout: Layout, episodes: Episode[]): Dataset {
  const hash = createHash('sha256');
  for (const { state, inputs, isReal } of episodes)
    for (const values of [...state, ...inputs, isReal]) hash.update(values);
  return { layout, episodes, hash: hash.digest('hex') };
}

const HELD_OUT_SHARE = 1 / 8;
const FEWEST_TO_HOLD_OUT_WHOLE = 4;

function part(episode: Episode, from: number, to: number): Episode {
  const cut = (values: Float32Array): Float32Array => values.subarray(from, to);
  const { actor, state, inputs, isReal } = episode;
  return {
    actor,
    firstTick: episode.firstTick + from,
    ticks: to - from,
    state: state.map(cut),
    inputs: inputs.map(cut),
    isReal: isReal.subarray(from, to),
  };
}

export type Split<T> = Record<'training' | 'validation', T>;

/** Holds out whole players, and whole CPU actors. Where there are too few of a kind, it holds out the end of each. */
export function splitEpisodes(episodes: Episode[], seed: number): Split<Episode[]> {
  const split: Split<Episode[]> = { training: [], validation: [] };
  for (const isPlayer of [true, false]) {
    const kind = episodes.filter(({ inputs }) => inputs.length > 0 === isPlayer);
    const actors = shuffled([...new Set(kind.map(({ actor }) => actor))], createRandom(seed));
    const heldOut = new Set(actors.slice(0, Math.ceil(actors.length * HELD_OUT_SHARE)));
    for (const episode of kind) {
      if (actors.length >= FEWEST_TO_HOLD_OUT_WHOLE) {
        split[heldOut.has(episode.actor) ? 'validation' : 'training'].push(episode);
      } else {
        const cut = Math.floor(episode.ticks * (1 - HELD_OUT_SHARE));
        split.training.push(part(episode, 0, cut));
        split.validation.push(part(episode, cut, episode.ticks));
      }
    }
  }
  return split;
}
