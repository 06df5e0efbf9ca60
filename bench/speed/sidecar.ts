// Finds how many two-player matches one sidecar serves at 60 Hz, and how long a match pauses when its replica dies.
import { markdownTable, percent } from '../tables.js';
import { bisectCapacity } from './capacity.js';
import { runSidecarTrial, type SidecarPlay, type SidecarTrial } from './sidecar-trial.js';

export interface SidecarSize {
  /** The numbers of matches that the search may try, in rising order. */
  ladder: number[];
  first: number;
  warmUpSeconds: number;
  seconds: number;
  failover: { matches: number; replicas: number; seconds: number };
}

export interface SidecarResult {
  /** The most matches that held, or 0 if none did. */
  sidecarMatches: number;
  /** The longest round trip of any match, from when a replica was killed. */
  sidecarFailoverMs: number;
  /** In the order in which they were run. The last is that of the failover. */
  trials: SidecarTrial[];
}

const SIZE: SidecarSize = {
  ladder: [32, 64, 96, 128, 160, 192, 256, 384],
  first: 256,
  warmUpSeconds: 8,
  seconds: 15,
  failover: { matches: 6, replicas: 3, seconds: 6 },
};
const MAX_LATE_RATIO = 0.01;

export async function measureSidecar(play: SidecarPlay, size = SIZE): Promise<SidecarResult> {
  const { warmUpSeconds, seconds } = size;
  const trials: SidecarTrial[] = [];
  const sidecarMatches = await bisectCapacity(size.ladder, size.first, async (matches) => {
    trials.push(await runSidecarTrial({ ...play, matches, warmUpSeconds, seconds }));
    return trials.at(-1)!.lateRatio < MAX_LATE_RATIO;
  });
  const failover = await runSidecarTrial({ ...play, ...size.failover, warmUpSeconds, fault: 'SIGKILL' });
  return { sidecarMatches, sidecarFailoverMs: failover.pauseMs!, trials: [...trials, failover] };
}

function milliseconds(ms: number): string {
  return Number.isFinite(ms) ? ms.toFixed(1) : 'No reply';
}

/** The section of docs/results.md. `source` says whose play was sent, as in "bots' play in the arena". */
export function sidecarText({ sidecarMatches, trials }: SidecarResult, source: string): string {
  const loads = trials.filter(({ fault }) => !fault).sort((a, b) => a.matches - b.matches);
  const failover = trials.at(-1)!;
  const table = markdownTable(
    [
      'Matches',
      'Late',
      'Round trip, median ms',
      '99th percentile',
      'Mean batch',
      'Rows judged',
      'Processor, µs a request',
    ],
    loads.map((trial) => [
      trial.matches,
      percent(trial.lateRatio),
      milliseconds(trial.medianMs),
      milliseconds(trial.p99Ms),
      trial.meanBatch,
      percent(trial.judgedShare),
      trial.cpuMicroseconds?.toFixed(0) ?? '',
    ]),
  );
  return [
    `One sidecar with its defaults and a cheat detector is sent ${source}, cut into two-player matches. Each match has a WebSocket of its own, and sends JSON at 60 Hz for ${loads[0]!.seconds} s after a warm-up. Each player is silent for a quarter of every second, and only missing players are asked about. The senders share the cores.`,
    `A tick is late if its reply reaches the sender more than 16.7 ms after the request was due. The most matches with under 1% of their ticks late was **${sidecarMatches}**. The processor time is that of the sidecar's workers, without the broker and the senders.`,
    table.trimEnd(),
    `With ${failover.matches} matches on ${failover.replicas} replicas, one replica got SIGKILL. The longest round trip from then on was **${milliseconds(failover.pauseMs!)} ms**.\n`,
  ].join('\n\n');
}
