// Seeded recordings of synthetic games. Their motion can be learned, and is not linear.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandom } from '../../netcode/random.js';

const rounded = (value, digits = 2) => Number(value.toFixed(digits)) + 0;
const matchName = (at) => `m${String(at + 1).padStart(3, '0')}`;

/**
 * `rows` are `{match, player, tick, cells}`, in order of match, tick and player. The cells are the layout's inputs and
 * then its state; a category is text, and an empty cell is undefined. `write(folder)` gives the folder back.
 */
export function syntheticGame(layout, rows) {
  const columns = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
  const csv = (some = rows) =>
    [
      ['match', 'player', 'tick', ...columns],
      ...some.map((row) => [row.match, row.player, row.tick, ...row.cells]),
    ]
      .map((cells) => `${cells.join(',')}\n`)
      .join('');
  const write = (folder, some = rows) => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'recording.json'), JSON.stringify(layout, null, 2));
    writeFileSync(join(folder, 'play.csv'), csv(some));
    return folder;
  };
  return { layout, columns, rows, csv, write };
}

const HOP_LAYOUT = {
  name: 'hop',
  tickRate: 60,
  inputs: { stick: { kind: 'analogue', min: -1, max: 1 }, jump: { kind: 'digital' } },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    move: { kind: 'category', engine: 'behaviour' },
    energy: { kind: 'number', engine: 'rules' },
    build: { kind: 'category' },
  },
};
const GRAVITY = { light: 0.08, heavy: 0.16 };
const CROUCH_TICKS = 4;

function hopper(random, decimals) {
  const build = random() < 0.5 ? 'light' : 'heavy';
  let x = random() * 80 - 40;
  let y = 0;
  let vx = 0;
  let vy = 0;
  let stick = 0;
  let crouch = 0;
  let energy = 100;
  const animation = () => {
    if (y > 0) return vy > 0 ? 'rise' : 'fall';
    if (crouch > 0) return 'crouch';
    return stick === 0 ? 'stand' : 'run';
  };
  return () => {
    if (random() < 0.04) stick = random() < 0.2 ? 0 : rounded(random() * 2 - 1);
    if (Math.abs(x) > 60) stick = -Math.sign(x);
    if (y === 0 && crouch === 0 && energy >= 30 && random() < 0.05) crouch = CROUCH_TICKS + 1;
    const jump = crouch > 0 ? 1 : 0;
    if (jump && --crouch === 0) {
      vy = 2.4;
      energy -= 30;
    }
    vx = vx * 0.92 + stick * (y > 0 ? 0.08 : 0.16);
    x += vx;
    y = Math.max(0, y + vy);
    vy = y > 0 ? vy - GRAVITY[build] : 0;
    if (y === 0) energy = Math.min(100, energy + 1);

    return [stick, jump, rounded(x, decimals), rounded(y, decimals), animation(), energy, build];
  };
}

/** In two dimensions, with gravity and drag. Every player has a full row at every tick. */
export function hopGame({ matches = 6, ticks = 600, players = 3, seed = 1, decimals = 2 } = {}) {
  const rows = [];
  for (let match = 0; match < matches; match++) {
    const steps = Array.from({ length: players }, (_, at) =>
      hopper(createRandom(seed, match * players + at), decimals),
    );
    for (let tick = 0; tick < ticks; tick++) {
      steps.forEach((step, at) =>
        rows.push({ match: matchName(match), player: `p${at + 1}`, tick, cells: step() }),
      );
    }
  }
  return syntheticGame(HOP_LAYOUT, rows);
}

const DRIVE_LAYOUT = {
  name: 'drive',
  tickRate: 30,
  inputs: { steer: { kind: 'analogue', min: -100, max: 100 }, boost: { kind: 'digital' } },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    z: { kind: 'position' },
    heading: { kind: 'angle', period: 360, engine: 'physics' },
    speed: { kind: 'number', engine: 'physics' },
    gear: { kind: 'category', engine: 'behaviour' },
    fuel: { kind: 'number', engine: 'rules' },
  },
};

function driver(random) {
  const place = () => random() * 400 - 200;
  let x = place();
  let z = place();
  let heading = random() * 360;
  let speed = 0;
  let steer = 0;
  let boost = 0;
  let fuel = 100;
  return (teleports) => {
    if (teleports) {
      x += 300;
      z = place();
      speed = 0;
    }
    if (random() < 0.03) steer = Math.round(random() * 200 - 100);
    if (random() < 0.03) boost = 1 - boost;
    speed += ((boost ? 2 : 1) - speed) * 0.05;
    heading = (heading + steer * 0.05 + 360) % 360;
    x += speed * Math.sin((heading * Math.PI) / 180);
    z += speed * Math.cos((heading * Math.PI) / 180);
    fuel = fuel <= 0 ? 100 : fuel - (boost ? 0.5 : 0.125);
    const state = [x, 3 * Math.sin(x / 20), z, rounded(heading) % 360, speed].map((value) => rounded(value));
    return [steer, boost, ...state, String(Math.min(3, 1 + Math.floor(speed * 1.5))), fuel];
  };
}

/**
 * In three dimensions, with y up and a heading in degrees. Rows come one to four ticks apart, and one cell in a hundred
 * is empty. The first player teleports halfway, the second joins at a quarter, and the third leaves at three quarters.
 */
export function driveGame({ matches = 6, ticks = 900, players = 3, seed = 1, inputs = true } = {}) {
  const rows = [];
  for (let match = 0; match < matches; match++) {
    const random = createRandom(seed, -1 - match);
    const steps = Array.from({ length: players }, (_, at) =>
      driver(createRandom(seed, match * players + at)),
    );
    const nextRowTick = steps.map((_, at) => (at === 1 ? Math.floor(ticks / 4) : 0));
    for (let tick = 0; tick < ticks; tick++) {
      steps.forEach((step, at) => {
        const all = step(at === 0 && tick === Math.floor(ticks / 2));
        if (tick < nextRowTick[at] || (at === 2 && tick > ticks * 0.75)) return;
        nextRowTick[at] = tick + 1 + Math.floor(random() * 4);
        const cells = all.map((cell) => (random() < 0.01 ? undefined : cell)).slice(inputs ? 0 : 2);
        rows.push({ match: matchName(match), player: `p${at + 1}`, tick, cells });
      });
    }
  }
  return syntheticGame({ ...DRIVE_LAYOUT, inputs: inputs ? DRIVE_LAYOUT.inputs : {} }, rows);
}
