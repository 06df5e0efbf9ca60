import type { Rounds } from './statistics.js';

/** Does one round of some work, and gives the duration of each piece in ms. Between rounds it is idle. */
export type BenchCase = () => Promise<number[]>;

/** Gives each its turn, round after round, and a different one goes first each time. */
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
