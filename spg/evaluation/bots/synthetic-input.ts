// Input as a hand gives it, roughly: a direction is held for a while, and then another. No person is in it.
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
/** Hands differ in their usual hold, from a fighting game's to a stroll's. Any one's holds are log-normal. */
const HOLD = { fewestTicks: 6, mostTicks: 24, spread: 0.8 };
const LETS_GO = 0.45;
/** Of the way to its goal, a tick. */
const STICK_RESPONSE = 0.5;
const BUTTON_CHANGES = 0.04;

function* hand(random: Random, isKeyboard: boolean): Generator<number[], never> {
  const usualTicks = HOLD.fewestTicks * (HOLD.mostTicks / HOLD.fewestTicks) ** random();
  let [stick, button] = [[0, 0], 0];
  for (;;) {
    const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const [heading, reach] = [2 * Math.PI * random(), random() < LETS_GO ? 0 : 1];
    const goal = [Math.cos(heading), Math.sin(heading)].map(
      (part) => reach * (isKeyboard ? Math.round(part) : part),
    );
    for (let left = usualTicks * Math.exp(HOLD.spread * normal); left > 0; left--) {
      stick = stick.map((at, axis) => at + (goal[axis]! - at) * (isKeyboard ? 1 : STICK_RESPONSE));
      if (random() < BUTTON_CHANGES) button = 1 - button;
      yield [...stick, button, heading];
    }
  }
}

/** Writes a recording that can drive any game's players. Half of its hands are on keys, and half on a stick. */
export function writeSyntheticInput(folder: string, players: number, ticks: number): Promise<void> {
  return writeRecordingFolder(folder, async (scratch) => {
    const lines = Array.from({ length: players }, (_, player) => {
      const rows = hand(createRandom(1, player), player % 2 === 0);
      const cells = (): string[] => rows.next().value.map((value) => String(Math.round(100 * value) / 100));
      return Array.from({ length: ticks }, (_, tick) => `${[player, tick, ...cells()].join()}\n`).join('');
    });
    await writeFile(join(scratch, 'hands.csv'), ['player,tick,x,y,button,heading\n', ...lines]);
    return LAYOUT;
  });
}
