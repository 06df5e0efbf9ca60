import type { Rounds } from './statistics.js';

/** Runs one round of a benchmark, and returns the duration of each iteration in ms. It is idle between rounds. */
export type BenchCase = () => Promise<number[]>;

/**
 * Runs the cases in turns, round after round, so that drift in the machine's speed affects all alike. The order
 * rotates.
 */
export async function interleave<Name extends string>(
  cases: Record<Name, BenchCase>,
  { warmUps, rounds }: { warmUps: number; rounds: number },
): Promise<Record<Name, Rounds>> {
  const names = Object.keys(cases) as Name[];
  const results = Object.fromEntries(names.map((name) => [name, [] as Rounds])) as Record<Name, Rounds>;
  for (let round = 0; round < warmUps + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length]!;
      const durations = await cases[name]();
      if (round >= warmUps) results[name].push(durations);
    }
  }
  return results;
}

export function logProgress(text: string): void {
  process.stderr.write(`${text}\n`);
}
