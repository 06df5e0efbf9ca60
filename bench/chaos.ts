// Does harm to a running workflow, by a seed, and checks what must hold. It needs Linux.
import { spawnSync } from 'node:child_process';
import { Command } from 'commander';
import { quantile } from '../netcode/quantile.js';
import { wholeNumber } from '../spg/cli/whole-number.js';
import { canUnshareMounts, UNSHARE_COMMAND } from './chaos/disk.js';
import { FAULTS } from './chaos/faults.js';
import { type RoundResult, runRound } from './chaos/round.js';
import { markdownTable, writeResults } from './tables.js';

const IN_MOUNT_NAMESPACE = 'AIF_CHAOS_HAS_MOUNTS';
const log = (text: string): void => void process.stderr.write(`${text}\n`);

const flags = new Command('npm run chaos --')
  .option('--seed <n>', 'decides the faults, their victims and their lengths', wholeNumber(0, 2 ** 31), 1)
  .option('--rounds <n>', 'each is a run of its own, in one of three shapes', wholeNumber(1, 10_000), 18)
  .option('--faults <n>', 'in each round', wholeNumber(1, 500), 30)
  .option('--from <n>', 'the number of the first round, to repeat one', wholeNumber(0, 10_000), 0)
  .option('--lanes <n>', 'rounds at a time', wholeNumber(1, 16), 3)
  .option('--json', 'print the result as JSON')
  .option('--write', 'write it into docs/results.md')
  .parse()
  .opts<
    Record<'seed' | 'rounds' | 'faults' | 'from' | 'lanes', number> & { json?: boolean; write?: boolean }
  >();

const canFill = process.env[IN_MOUNT_NAMESPACE] !== undefined;
if (!canFill && canUnshareMounts()) {
  const env = { ...process.env, [IN_MOUNT_NAMESPACE]: '1' };
  process.exit(
    spawnSync(UNSHARE_COMMAND[0]!, [...UNSHARE_COMMAND.slice(1), ...process.argv], { env, stdio: 'inherit' })
      .status ?? 1,
  );
}
if (!canFill) log('"unshare" gives no mounts of our own here, so no disk is filled.');

const results: RoundResult[] = [];
const numbers = Array.from({ length: flags.rounds }, (_, at) => flags.from + at).values();
const lane = async (): Promise<void> => {
  for (const number of numbers) results.push(await runRound({ ...flags, number, canFill }, log));
};
await Promise.all(Array.from({ length: flags.lanes }, lane));

const sum = (part: 'faults' | 'counts', key: string): number =>
  results.reduce((total, result) => total + (result[part][key] ?? 0), 0);
const totals = (part: 'faults' | 'counts', keys: string[]): Record<string, number> =>
  Object.fromEntries(keys.map((key) => [key, sum(part, key)]));
const byKind = totals('faults', Object.keys(FAULTS));
const counts = totals('counts', [
  'messages',
  'lostOnBlock',
  'lostOnDrop',
  'writes',
  'refusedWrites',
  'traces',
]);
const recoveries = results.flatMap(({ recoveriesMs }) => recoveriesMs.map(Math.round));
const recoveryMs = { median: quantile(recoveries, 0.5), max: quantile(recoveries, 1) };
const breaches = results.flatMap(({ violation }) => violation ?? []);
const faults = Object.values(byKind).reduce((total, count) => total + count);

const shown = (value: number | undefined): string => (value ?? 0).toLocaleString('en');
const text = [
  markdownTable(['Fault', 'Times'], [...Object.entries(byKind), ['**all**', `**${faults}**`]]),
  `With seed ${flags.seed}, ${breaches.length === 0 ? `every check held in all ${flags.rounds} rounds` : `a check failed in ${breaches.length} of ${flags.rounds} rounds`}. ` +
    `Of ${shown(counts['messages'])} messages, ${shown(counts['lostOnBlock'])} were lost on \`Block\` links and ${shown(counts['lostOnDrop'])} on the \`DropOldest\` one. ` +
    `${shown(counts['writes'])} writes were acknowledged and read back, ${shown(counts['refusedWrites'])} were refused, and ${counts['traces']} traces opened. ` +
    `After a fault, new messages got through in a median of ${shown(recoveryMs.median)} ms, and at most ${shown(recoveryMs.max)}.\n`,
  ...breaches.map(({ kind, message }) => `- ${kind}: ${message}\n`),
].join('\n');
process.stdout.write(
  flags.json
    ? `${JSON.stringify({ seed: flags.seed, faults, byKind, ...counts, recoveryMs, breaches }, null, 2)}\n`
    : text,
);
if (flags.write) await writeResults('chaos', text);
process.exitCode = breaches.length > 0 ? 1 : 0;
