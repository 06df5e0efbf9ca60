import { InputError, type Resource } from '../../../aif/sdk/index.js';
import { createRandom, shuffled } from '../../../netcode/random.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs, legalInput } from '../../game/layout.js';
import { readLayout, readTracks, type RecordedTrack } from '../../recordings/read-tracks.js';

/** Gives one player's input for a tick, in the order of the game's layout. */
export type InputSource = (player: number, tick: number) => ArrayLike<number>;

/** Players change person this often, so that even a small match meets many people. */
const CLIP_SECONDS = 30;
/** A longer pause between two rows is time out of play, and is cut. */
const MAX_HOLD_SECONDS = 1;
const CLIP_STREAM = -1;

interface Pairing {
  recorded: InputSpec;
  /** Its place among the game's inputs. */
  index: number;
}

/** The first two analogue inputs steer, and the first digital one fires. */
function pairInputs(recorded: InputSpec[], game: InputSpec[]): Pairing[] {
  return [false, true].flatMap((isDigital) => {
    const targets = game.filter((spec) => spec.isDigital === isDigital).slice(0, isDigital ? 1 : 2);
    const sources = recorded.filter((spec) => spec.isDigital === isDigital).slice(0, targets.length);
    return sources.map((spec, at) => ({ recorded: spec, index: game.indexOf(targets[at]!) }));
  });
}

/** All tracks end to end, at the game's tick rate and in its units. A row holds until the next, and so does a cell. */
function toTape(
  tracks: RecordedTrack[],
  pairings: Pairing[],
  recordedRate: number,
  game: Layout,
): Float32Array {
  const specs = inputSpecs(game);
  const tape: number[] = [];
  const maxHoldTicks = Math.ceil(MAX_HOLD_SECONDS * game.tickRate);
  for (const { ticks, columns } of tracks) {
    const values = specs.map(({ neutral }) => neutral);
    const gameTick = (tick: number): number => Math.ceil(((tick - ticks[0]!) * game.tickRate) / recordedRate);
    ticks.forEach((tick, row) => {
      pairings.forEach(({ recorded, index }, at) => {
        const [cell, target] = [columns[at]![row]!, specs[index]!];
        const share = (cell - recorded.min) / (recorded.max - recorded.min);
        if (!Number.isNaN(cell))
          values[index] = legalInput(target, target.min + share * (target.max - target.min));
      });
      const held = gameTick(ticks[row + 1] ?? tick + 1) - gameTick(tick);
      for (let count = Math.min(held, maxHoldTicks); count > 0; count--) tape.push(...values);
    });
  }
  return Float32Array.from(tape);
}

/**
 * Drives a match with the people of a recording. Their play is cut into clips, which the seed deals out to the
 * players; none is used twice before all have been used once.
 */
export async function recordedPlayers(
  recording: Resource,
  game: Layout,
  players: number,
  seed: number,
): Promise<InputSource> {
  const layout = await readLayout(recording);
  const specs = inputSpecs(game);
  const pairings = pairInputs(inputSpecs(layout), specs);
  if (pairings.length === 0) {
    throw new InputError(
      `${recording.name}: declares no input that could drive a player. Give a recording with "inputs".`,
    );
  }
  const tracks = await readTracks(
    recording,
    pairings.map(({ recorded }) => recorded.name),
  );
  const tape = toTape(tracks, pairings, layout.tickRate, game);
  const tapeTicks = tape.length / specs.length;
  const clipTicks = Math.min(tapeTicks, Math.ceil(CLIP_SECONDS * game.tickRate));
  const starts = Array.from({ length: Math.ceil(tapeTicks / clipTicks) }, (_, clip) => clip * clipTicks);
  const deck = shuffled(starts, createRandom(seed, CLIP_STREAM));
  return (player, tick) => {
    const start = deck[(Math.floor(tick / clipTicks) * players + player) % deck.length]!;
    const at = ((start + (tick % clipTicks)) % tapeTicks) * specs.length;
    return tape.subarray(at, at + specs.length);
  };
}
