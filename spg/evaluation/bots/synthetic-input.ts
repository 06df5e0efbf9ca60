// Synthetic input that roughly resembles a person's: a direction is held for a while, and then another. No recorded
// play goes into it.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createRandom, type Random } from '../../../netcode/random.js';
import type { Layout } from '../../game/layout.generated.js';
import { writeRecordingFolder } from '../../recordings/files/write-folder.js';

const LAYOUT: Layout = {
  name: 'hands',
  tickRate: 60,
  inputs: {
    x: { kind: 'analogue', min: -1, max: 1 },
    y: { kind: 'analogue', min: -1, max: 1 },
    button: { kind: 'digital' },
  },
  state: { heading: { kind: 'angle' } },
};
/** How long a player holds a direction is log-normal. Each player has their own median, drawn from this range. */
const HOLD = { minMedianTicks: 6, maxMedianTicks: 24, sigma: 0.8 };
/** The chance that a player lets the stick return to the centre, and does not pick a new direction. */
const RELEASE_CHANCE = 0.45;
/** The share of the way to its target that a stick moves in one tick. */
const STICK_RESPONSE = 0.5;
/** The chance that the button changes in one tick. */
const BUTTON_CHANGE_CHANCE = 0.04;

/** Draws from the standard normal distribution, by the Box-Muller transform. */
function drawNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Yields one player's cells, tick after tick, in the order of `LAYOUT`. */
function* generateRows(random: Random, device: 'keyboard' | 'stick'): Generator<number[], never> {
  const isKeyboard = device === 'keyboard';
  const response = isKeyboard ? 1 : STICK_RESPONSE;
  const medianTicks = HOLD.minMedianTicks * (HOLD.maxMedianTicks / HOLD.minMedianTicks) ** random();
  let stick = [0, 0];
  let button = 0;
  for (;;) {
    const holdTicks = medianTicks * Math.exp(HOLD.sigma * drawNormal(random));
    const heading = 2 * Math.PI * random();
    const tilt = random() < RELEASE_CHANCE ? 0 : 1;
    const target = [Math.cos(heading), Math.sin(heading)].map(
      (part) => tilt * (isKeyboard ? Math.round(part) : part),
    );
    for (let tick = 0; tick < holdTicks; tick++) {
      stick = stick.map((value, axis) => value + (target[axis]! - value) * response);
      if (random() < BUTTON_CHANGE_CHANCE) button = 1 - button;
      yield [...stick, button, heading];
    }
  }
}

/** Writes a recording that can drive any game's players. Half of its players use a keyboard, and half a stick. */
export function writeSyntheticInput(folder: string, players: number, ticks: number): Promise<void> {
  return writeRecordingFolder(folder, async (scratch) => {
    const lines = Array.from({ length: players }, (_, player) => {
      const rows = generateRows(createRandom(1, player), player % 2 === 0 ? 'keyboard' : 'stick');
      const nextCells = (): number[] => rows.next().value.map((value) => Math.round(100 * value) / 100);
      return Array.from({ length: ticks }, (_, tick) => `${[player, tick, ...nextCells()].join()}\n`).join(
        '',
      );
    });
    await writeFile(join(scratch, 'hands.csv'), ['player,tick,x,y,button,heading\n', ...lines]);
    return LAYOUT;
  });
}
