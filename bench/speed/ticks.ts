// Measures a whole tick of spg-online in one worker: against the plain loop, with few and many players, and against
// the first release.
import { RunError } from '../../aif/platform/errors.js';
import type { MatchSummary } from '../../spg/index.js';
import { mean } from '../../spg/statistics.js';
import type { Settings } from '../run-commands.js';
import { writeTimedMatch } from './descriptors.js';
import type { BenchEnvironment } from './environment.js';
import { type BenchCase, interleave, logProgress } from './interleave.js';
import { type BuiltRelease, type Contestant, openRelease } from './release.js';
import { type Ratio, ratioOf, type Rounds, type Timing, timingOf } from './statistics.js';
import type { Workload } from './workload.js';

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
  /** `allAudited` has `many` players, and an Auditor that judges all of them, as the release's does. */
  timings: Record<'aif' | 'plainLoop' | 'few' | 'many' | 'allAudited', Timing> & { release?: Timing };
  ratios: Record<'tickVsPlainLoop' | 'tickGrowth', Ratio> &
    Partial<Record<'tickVsRelease' | 'allAuditedVsRelease', Ratio>>;
}

interface Match {
  nextRound: BenchCase;
  /** Plays the last tick. */
  end(): Promise<MatchSummary>;
}

function settingsOf({ workload }: Contestant, size: TicksSize, players: number, rounds: number): Settings {
  return {
    ...workload,
    players,
    clock: 'stepped',
    ticks: (size.warmUps + rounds) * (size.roundTicks + 1) + 1,
  };
}

async function startInWorker({ start, workflow }: Contestant, set: Settings): Promise<Match> {
  const { run, nextRound, release } = await start(workflow, { set, place: { '*': 'all' } });
  const end = async (): Promise<MatchSummary> => {
    release();
    return (await run.result).outputs['Summary'] as MatchSummary;
  };
  return { nextRound, end };
}

async function againstPlainLoop(
  environment: BenchEnvironment,
  ours: Contestant,
  size: TicksSize,
): Promise<Record<'aif' | 'plainLoop', Rounds> & { stateHash: string }> {
  logProgress('A tick, against the plain loop');
  const program = environment.fork('plain-loop');
  const request = { workflow: ours.workflow, set: settingsOf(ours, size, size.players, size.rounds) };
  const match = await startInWorker(ours, request.set);
  const rounds = await interleave({ aif: match.nextRound, plainLoop: () => program.request(request) }, size);
  const { stateHash } = await match.end();
  const plain = await program.request<MatchSummary>(request);
  if (stateHash !== plain.stateHash)
    throw new RunError(
      `the plain loop played another match: its hash is ${plain.stateHash}, not ${stateHash}`,
    );
  await environment.stopCases();
  return { ...rounds, stateHash };
}

async function withManyPlayers(
  environment: BenchEnvironment,
  ours: Contestant,
  size: TicksSize,
  built: BuiltRelease | undefined,
): Promise<Record<'few' | 'many' | 'allAudited', Rounds> & { release?: Rounds }> {
  logProgress(`A tick of ${size.few} and of ${size.many} players`);
  const { warmUps, growthRounds: rounds, few, many } = size;
  const start = async (contestant: Contestant, players: number, set: Settings = {}): Promise<BenchCase> =>
    (await startInWorker(contestant, { ...settingsOf(contestant, size, players, rounds), ...set })).nextRound;
  const cases = {
    few: await start(ours, few),
    many: await start(ours, many),
    allAudited: await start(ours, many, { auditBudget: many }),
    ...(built && { release: await start(await openRelease(environment, built, size.roundTicks), many) }),
  };
  const results = await interleave(cases as Required<typeof cases>, { warmUps, rounds });
  await environment.stopCases();
  return results;
}

export async function measureTicks(
  environment: BenchEnvironment,
  workload: Workload,
  size: TicksSize,
  built?: BuiltRelease,
): Promise<TicksResult> {
  const workflow = writeTimedMatch(environment.folder, size.roundTicks);
  const ours = { start: environment.start.bind(environment), workflow, workload };
  const { stateHash, aif, plainLoop } = await againstPlainLoop(environment, ours, size);
  const { few, many, allAudited, release } = await withManyPlayers(environment, ours, size, built);
  return {
    size,
    stateHash,
    timings: {
      aif: timingOf(aif),
      plainLoop: timingOf(plainLoop),
      few: timingOf(few),
      many: timingOf(many),
      allAudited: timingOf(allAudited),
      release: release && timingOf(release),
    },
    // The ratios are of means, since a median would leave out checkpoints and other costs that fall on only a few
    // ticks.
    ratios: {
      tickVsPlainLoop: ratioOf(aif, plainLoop, mean),
      tickGrowth: ratioOf(many, few, mean),
      tickVsRelease: release && ratioOf(many, release, mean),
      allAuditedVsRelease: release && ratioOf(allAudited, release, mean),
    },
  };
}
