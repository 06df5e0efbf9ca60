// Measures a whole tick of spg-online in one worker: against the plain loop, and with few and many players.
//
// The handlers take the same time in the worker as in the plain loop. The rest is checkpoints, encoding, a copy and
// a decoding for each reader, their garbage, and two or three trips to the controller for each stepped tick.
// Without checkpoints, retained messages and copies, the ratio is still about 1.3.
import { RunError } from '../../aif/platform/errors.js';
import type { MatchSummary } from '../../spg/index.js';
import { mean } from '../../spg/statistics.js';
import { writeTimedMatch } from './descriptors.js';
import type { BenchEnvironment } from './environment.js';
import { type BenchCase, interleave, logProgress } from './interleave.js';
import { type Ratio, ratioOf, type Timing, timingOf } from './statistics.js';

export interface TicksSize {
  players: number;
  few: number;
  many: number;
  roundTicks: number;
  warmUps: number;
  rounds: number;
  /** The number of rounds for the matches with `few` and `many` players. */
  growthRounds: number;
}

export interface TicksResult {
  size: TicksSize;
  /** The state hash, which must be the same in the worker and in the plain loop. */
  stateHash: string;
  timings: Record<'aif' | 'plainLoop' | 'few' | 'many', Timing>;
  ratios: Record<'tickVsPlainLoop' | 'tickGrowth', Ratio>;
}

interface Match {
  nextRound: BenchCase;
  /** Plays the last tick. */
  end(): Promise<MatchSummary>;
}

export async function measureTicks(
  environment: BenchEnvironment,
  model: string | undefined,
  size: TicksSize,
): Promise<TicksResult> {
  const { roundTicks, warmUps } = size;
  const workflow = writeTimedMatch(environment.folder, roundTicks);
  const settings = (players: number, rounds: number): Record<string, string | number> => {
    return {
      players,
      ...(model && { model }),
      clock: 'stepped',
      ticks: (warmUps + rounds) * (roundTicks + 1) + 1,
    };
  };
  const inWorker = async (players: number, rounds: number): Promise<Match> => {
    const options = { set: settings(players, rounds), place: { '*': 'all' } };
    const { run, nextRound, release } = await environment.start(workflow, options);
    const end = async (): Promise<MatchSummary> => {
      release();
      return (await run.result).outputs['Summary'] as MatchSummary;
    };
    return { nextRound, end };
  };

  logProgress('A tick, against the plain loop');
  const program = environment.fork('plain-loop');
  const request = { workflow, set: settings(size.players, size.rounds) };
  const ours = await inWorker(size.players, size.rounds);
  const { aif, plainLoop } = await interleave(
    { aif: ours.nextRound, plainLoop: () => program.request(request) },
    size,
  );
  const { stateHash } = await ours.end();
  const plain = await program.request<MatchSummary>(request);
  if (stateHash !== plain.stateHash)
    throw new RunError(
      `the plain loop played another match: its hash is ${plain.stateHash}, not ${stateHash}`,
    );
  await environment.stopCases();

  logProgress("A tick's growth");
  const rounds = size.growthRounds;
  const small = await inWorker(size.few, rounds);
  const large = await inWorker(size.many, rounds);
  const { few, many } = await interleave(
    { few: small.nextRound, many: large.nextRound },
    { warmUps, rounds },
  );
  await Promise.all([small.end(), large.end()]);
  await environment.stopCases();
  return {
    size,
    stateHash,
    timings: { aif: timingOf(aif), plainLoop: timingOf(plainLoop), few: timingOf(few), many: timingOf(many) },
    // The ratios are of means, since a median would leave out checkpoints and other costs that fall on only a few
    // ticks.
    ratios: { tickVsPlainLoop: ratioOf(aif, plainLoop, mean), tickGrowth: ratioOf(many, few, mean) },
  };
}
