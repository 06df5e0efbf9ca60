// A simulated shooter, in which some of the simulated people cheat as they play.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Audit } from '../../spg/anticheat/audit/result.js';
import { aif } from '../run-commands.js';
import type { ShooterCheat } from '../shooter/match.js';
import { SHOOTER_CHEATS, type ShooterOptions, writeShooterRecording } from '../shooter/recording.js';
import { detection, type TargetRow } from './target-row.js';
import { type Training, trainModel } from './test-play.js';

/** A match ends after two minutes, so a later flag does not count. */
const MATCH = { players: 6, seconds: 120 };
const MATCHES = { training: 10, test: 15 };
const CHEATS_IN_MATCH = 2;
/** The shooter has a third of the other games' play. */
const SAMPLE_SHARE = 1 / 3;

const TESTS: [test: string, cheat: ShooterCheat, minShare?: number][] = [
  ['snap aimbot', SHOOTER_CHEATS.snap, 0.9],
  ['smoothed aimbot', SHOOTER_CHEATS.smooth, 0.7],
  ['half gravity', SHOOTER_CHEATS.lowGravity],
  ['no damage', SHOOTER_CHEATS.god],
];

export async function shooterRows(training: Training): Promise<TargetRow[]> {
  const record = async (options: Partial<ShooterOptions>): Promise<string> => {
    const folder = join(training.folder, 'shooter-play');
    await rm(folder, { recursive: true, force: true });
    return writeShooterRecording(folder, { ...MATCH, ...options });
  };
  const samples = Math.round(SAMPLE_SHARE * training.samples);
  const model = await trainModel('shooter', await record({ seed: 1, matches: MATCHES.training }), {
    ...training,
    samples,
  });
  const rows: TargetRow[] = [];
  for (const [at, [test, cheat, minShare]] of TESTS.entries()) {
    const cheats = new Array<ShooterCheat>(CHEATS_IN_MATCH).fill(cheat);
    const source = await record({ seed: 2001 + at, matches: MATCHES.test, cheats });
    const { players } = (await aif('audit', source, '--model', model)) as Audit;
    rows.push({
      test: `3-D shooter, ${test}, within two minutes`,
      players: 'simulated',
      cheats: 'simulated',
      ...detection(players, minShare),
    });
  }
  return rows;
}
