import { InputError, type Resource } from '../../../aif/sdk/index.js';
import { createRandom, shuffled } from '../../../netcode/random.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs, legalInput } from '../../game/layout.js';
import { readLayout, readTracks, type RecordedTrack } from '../../recordings/read-tracks.js';

/** Gives one player's input for a tick, in the order of the game's layout. The next call may reuse the array. */
export type InputSource = (player: number, tick: number) => ArrayLike<number>;

/** Each player moves on to another clip this often, so that even a small match has the input of many people. */
const CLIP_SECONDS = 30;
/** A longer pause between two rows is time out of play, and is cut. */
const MAX_HOLD_SECONDS = 1;
const CLIP_STREAM = -1;

/** Maps one of a recording's inputs to one of the game's. */
interface InputMapping {
  recorded: InputSpec;
  /** The index among the game's inputs. */
  index: number;
}

/** The first two analogue inputs steer, and the first digital one fires. */
function mapInputs(recorded: InputSpec[], game: InputSpec[]): InputMapping[] {
  return [false, true].flatMap((isDigital) => {
    const targets = game.filter((spec) => spec.isDigital === isDigital).slice(0, isDigital ? 1 : 2);
    const sources = recorded.filter((spec) => spec.isDigital === isDigital).slice(0, targets.length);
    return sources.map((spec, at) => ({ recorded: spec, index: game.indexOf(targets[at]!) }));
  });
}

/**
 * Joins all tracks end to end, resampled to the game's tick rate and scaled to its ranges. A row's values hold until
 * the next row, and an empty cell keeps the last value.
 */
function concatenateInputs(
  tracks: RecordedTrack[],
  mappings: InputMapping[],
  recordedRate: number,
  game: Layout,
): Float32Array {
  const specs = inputSpecs(game);
  const inputs: number[] = [];
  const maxHoldTicks = Math.ceil(MAX_HOLD_SECONDS * game.tickRate);
  for (const { ticks, columns } of tracks) {
    const values = specs.map(({ neutral }) => neutral);
    const gameTick = (tick: number): number => Math.ceil(((tick - ticks[0]!) * game.tickRate) / recordedRate);
    ticks.forEach((tick, row) => {
      mappings.forEach(({ recorded, index }, at) => {
        const cell = columns[at]![row]!;
        if (Number.isNaN(cell)) return;
        const target = specs[index]!;
        const share = (cell - recorded.min) / (recorded.max - recorded.min);
        values[index] = legalInput(target, target.min + share * (target.max - target.min));
      });
      const heldTicks = gameTick(ticks[row + 1] ?? tick + 1) - gameTick(tick);
      for (let count = Math.min(heldTicks, maxHoldTicks); count > 0; count--) inputs.push(...values);
    });
  }
  return Float32Array.from(inputs);
}

/**
 * Drives a match with the input of the people in a recording. Their play is cut into clips, which the seed shuffles
 * among the players. No clip is used twice before all have been used once.
 */
export async function recordedPlayers(
  recording: Resource,
  game: Layout,
  players: number,
  seed: number,
): Promise<InputSource> {
  const layout = await readLayout(recording);
  const specs = inputSpecs(game);
  const mappings = mapInputs(inputSpecs(layout), specs);
  if (mappings.length === 0) {
    throw new InputError(
      `${recording.name}: declares no input that could drive a player. Give a recording with "inputs".`,
    );
  }
  const tracks = await readTracks(
    recording,
    mappings.map(({ recorded }) => recorded.name),
  );
  const inputs = concatenateInputs(tracks, mappings, layout.tickRate, game);
  const totalTicks = inputs.length / specs.length;
  const clipTicks = Math.min(totalTicks, Math.ceil(CLIP_SECONDS * game.tickRate));
  const starts = Array.from({ length: Math.ceil(totalTicks / clipTicks) }, (_, clip) => clip * clipTicks);
  const shuffledStarts = shuffled(starts, createRandom(seed, CLIP_STREAM));
  const values = new Float32Array(specs.length);
  return (player, tick) => {
    const clip = Math.floor(tick / clipTicks) * players + player;
    const start = shuffledStarts[clip % shuffledStarts.length]!;
    const at = ((start + (tick % clipTicks)) % totalTicks) * specs.length;
    for (let index = 0; index < values.length; index++) values[index] = inputs[at + index]!;
    return values;
  };
}
