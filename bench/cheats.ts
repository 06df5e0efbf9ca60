// Measures the anticheat on recordings, and writes its tables into docs/results.md.
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { aifHome } from '../aif/platform/paths.js';
import { quietCheatRows } from './cheats/quiet-cheats.js';
import { auditRealCheats, realCheatRows, realCheatTable } from './cheats/real-cheats.js';
import { shooterRows } from './cheats/shooter-cheats.js';
import { strengthTable } from './cheats/strengths.js';
import { targetTable } from './cheats/target-row.js';
import { TestPlay, trainModel } from './cheats/test-play.js';
import { writeResults } from './tables.js';

const USAGE = `Usage: npm run bench:cheats -- --honest GAME --labelled GAME [--samples N] [--reuse]
A game is a folder with train/ and test/. With --reuse, a model that an earlier run trained is not trained again.
`;

const { values } = parseArgs({
  options: {
    honest: { type: 'string' },
    labelled: { type: 'string' },
    samples: { type: 'string', default: '1800000' },
    reuse: { type: 'boolean', default: false },
  },
});
const { honest, labelled, reuse } = values;
if (!honest || !labelled) {
  process.stderr.write(USAGE);
  process.exit(2);
}

const training = { folder: join(aifHome(), 'bench', 'cheats'), samples: Number(values.samples), reuse };
const nameOf = (game: string): string => basename(resolve(game));

const play = await TestPlay.open(
  await trainModel(nameOf(honest), join(honest, 'train'), training),
  join(honest, 'test'),
);
const real = await auditRealCheats(nameOf(labelled), labelled, training);
const rows = [
  ...(await quietCheatRows(nameOf(honest), play)),
  ...(await shooterRows(training)),
  ...realCheatRows(nameOf(labelled), real),
];
const tables = {
  'cheat targets': targetTable(rows),
  'real cheats': realCheatTable(real),
  'simulated cheats': await strengthTable(play),
};
for (const [name, table] of Object.entries(tables)) {
  process.stdout.write(`${table}\n`);
  await writeResults(name, table);
}
