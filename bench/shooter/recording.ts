// Makes seeded recordings of a small first-person shooter, played by simulated people.
import { noise } from '../../netcode/random.js';
import { columnSpecs } from '../../spg/game/columns.js';
import type { Layout } from '../../spg/game/layout.generated.js';
import { writeMatchCsv } from '../../spg/recordings/csv/write-match.js';
import { writeRecordingFolder } from '../../spg/recordings/files/write-folder.js';
import type { PlayerRows, RecordedMatch } from '../../spg/recordings/recording.js';
import { SMOOTH_AIMBOT, SNAP_AIMBOT } from './aimbot.js';
import { type Conventions, DEFAULT_CONVENTIONS, loggedValues, shooterLayout } from './conventions.js';
import { type MatchOptions, type ShooterCheat, ShooterMatch } from './match.js';

export interface ShooterOptions extends Conventions, Omit<MatchOptions, 'cheats'> {
  matches: number;
  /** In each match. */
  players: number;
  seconds: number;
  /** The ticks from one row to the next. */
  spacing: number;
  /** The cheats of the first players of each match, who get their labels. */
  cheats: ShooterCheat[];
}

export const SHOOTER_CHEATS = {
  snap: { label: 'snap', aimbot: SNAP_AIMBOT },
  smooth: { label: 'smooth', aimbot: SMOOTH_AIMBOT },
  god: { label: 'god', takesNoDamage: true },
  lowGravity: { label: 'low-gravity', gravity: 0.5 },
} satisfies Record<string, ShooterCheat>;

const DEFAULTS: ShooterOptions = {
  ...DEFAULT_CONVENTIONS,
  seed: 1,
  matches: 4,
  players: 6,
  seconds: 120,
  tickRate: 60,
  spacing: 1,
  hasTeams: false,
  skill: [0, 1],
  cheats: [],
};

function playMatch(options: ShooterOptions, layout: Layout, index: number): RecordedMatch {
  const { seed, seconds, tickRate, spacing } = options;
  const names = columnSpecs(layout).map(({ name }) => name);
  const name = `s${seed}m${String(index + 1).padStart(2, '0')}`;
  const cheats = Array.from({ length: options.players }, (_, at) => options.cheats[at]);
  const match = new ShooterMatch({ ...options, seed: Math.floor(noise(seed, index) * 2 ** 31), cheats });
  const ticks = Float64Array.from({ length: (seconds * tickRate) / spacing }, (_, row) => row * spacing);
  const players = cheats.map((cheat, at): PlayerRows => ({
    player: `${name}p${String(at + 1).padStart(2, '0')}`,
    ticks,
    columns: names.map(() => new Float64Array(ticks.length)),
    ...(cheat && { label: cheat.label }),
  }));
  for (let row = 0; row < ticks.length; row++) {
    for (let skipped = 1; skipped < spacing; skipped++) match.step();
    match.step().forEach((state, at) => {
      const values = loggedValues(options, state);
      players[at]!.columns.forEach((column, nth) => (column[row] = values[names[nth]!]!));
    });
  }
  return { name, players, categories: names.map(() => []) };
}

/** Plays the matches in memory. */
export function playShooter(given: Partial<ShooterOptions> = {}): {
  layout: Layout;
  matches: RecordedMatch[];
} {
  const options = { ...DEFAULTS, ...given };
  const layout = shooterLayout(options, options.tickRate);
  if (options.cheats.length > 0) layout.label = 'cheat';
  const matches = Array.from({ length: options.matches }, (_, index) => playMatch(options, layout, index));
  return { layout, matches };
}

/** Writes a recording into a new or empty folder, and returns that folder. */
export async function writeShooterRecording(
  folder: string,
  options?: Partial<ShooterOptions>,
): Promise<string> {
  const { layout, matches } = playShooter(options);
  await writeRecordingFolder(folder, async (tempFolder) => {
    for (const [at, match] of matches.entries()) await writeMatchCsv(tempFolder, at, layout, match);
    return layout;
  });
  return folder;
}
