// The tables of the speed benchmark in docs/results.md.
import { formatInteger } from '../../spg/wording.js';
import { markdownTable, percent } from '../tables.js';
import type { CapacityProbe, CapacityResult } from './capacity.js';
import { clientBytesSection } from './client-bytes.js';
import { FLOOD_DEPTH } from './descriptors.js';
import type { MessagingResult } from './messaging.js';
import { placeFlags, type Placement, PLACEMENTS } from './real-time.js';
import { RELEASE } from './release.js';
import { describeMachine, type FigureKey, type SpeedReport } from './report.js';
import type { SoakResult } from './soak.js';
import { type Ratio, type Target, TARGETS, type Timing, verdictOn } from './statistics.js';
import type { TicksResult } from './ticks.js';

const PLACEMENT_NAMES: Record<Placement, string> = {
  processes: 'A process for each AIM',
  oneWorker: 'One worker',
  split: 'Two workers',
};
const TIMING_HEADER = ['Median, ms', '99th percentile', "Rounds' medians", 'Samples'];

const formatNumber = (value: number): string => (value >= 100 ? formatInteger(value) : value.toPrecision(3));

const range = ([low, high]: [number, number]): string => `${formatNumber(low)} to ${formatNumber(high)}`;
const withSpread = ({ value, spread }: Ratio): string => `${formatNumber(value)} (${range(spread)})`;

function timingCells({ medianMs, p99Ms, spreadMs, samples }: Timing): string[] {
  return [formatNumber(medianMs), formatNumber(p99Ms), range(spreadMs), formatInteger(samples)];
}

function describeTarget(target: Target): string {
  if ('atMost' in target) return `at most ${target.atMost}`;
  if ('atLeast' in target) return `at least ${formatInteger(target.atLeast)}`;
  return `under ${formatInteger(target.under)}`;
}

export function targetsTable(report: SpeedReport): string {
  const { messaging, ticks, capacity, clientBytes, verdicts } = report;
  const ratios: Partial<Record<FigureKey, Ratio>> = { ...messaging.ratios, ...ticks.ratios };
  const { players, few, many } = ticks.size;
  const descriptions: Record<FigureKey, string> = {
    ringVsBareNats: "The ring: our time over the bare NATS client's",
    ringVsMoleculer: "The ring: Moleculer's time, with records, over ours",
    throughputVsMoleculer: "Small messages a second: ours over Moleculer's",
    tickVsPlainLoop: `A tick of ${players} players: one worker's time over a plain loop's`,
    tickGrowth: `A tick of ${formatInteger(many)} players over one of ${few}`,
    tickVsRelease: `A tick of ${formatInteger(many)} players in one worker, over that of ${RELEASE}`,
    playersInProcesses: 'Most players that hold, with a process for each AIM',
    playersAtBest: 'Most players that hold, in the best placement',
    sidecarMatches: 'Most two-player matches in one sidecar, with under 1% of ticks late',
    sidecarFailoverMs: "A sidecar match's longest pause when its replica is killed, in ms",
    clientBytesGrowth: `Bytes to one client with ${formatInteger(clientBytes.size.many)} players, over those with ${clientBytes.size.few}`,
    megabytesAtBest: `Peak MB with ${formatInteger(capacity.size.ladder.at(-1)!)} players in the best placement`,
    megabytesInProcesses: `Peak MB with ${capacity.size.few} players and a process for each AIM`,
    megabytesInOneWorker: `Peak MB with ${capacity.size.few} players in one worker`,
  };
  const rows = (Object.keys(verdicts) as FigureKey[]).map((key) => {
    const plain = key === 'clientBytesGrowth' ? formatNumber : formatInteger;
    const measured = ratios[key] ? withSpread(ratios[key]) : plain(report[key]!);
    return [descriptions[key], measured, describeTarget(TARGETS[key]), verdicts[key]!, `\`${key}\``];
  });
  return markdownTable(['Work', 'Measured', 'Target', 'Verdict', 'JSON key'], rows);
}

function messagingSection({
  players,
  burst,
  ringBytes,
  serializers,
  ring,
  flood,
  ratios,
}: MessagingResult): string {
  const { records, packed, small } = serializers;
  const rings = [
    ['aif', ...timingCells(ring.aif)],
    ['Bare client', ...timingCells(ring.bareNats)],
    [`Moleculer, records (${records.fastest})`, ...timingCells(ring.moleculer)],
    [`Moleculer, our packed bytes (${packed.fastest})`, ...timingCells(ring.moleculerPacked)],
  ];
  const floods = Object.entries({
    aif: flood.aif,
    'Bare client': flood.bareNats,
    [`Moleculer (${small.fastest})`]: flood.moleculer,
  }).map(([name, timing]) => [name, formatInteger(timing.perSecond), ...timingCells(timing)]);
  const trials = Object.keys(records.trialMs).map((name) => [
    name,
    ...[records, packed, small].map(({ trialMs }) =>
      trialMs[name] ? formatNumber(trialMs[name]) : 'not tried',
    ),
  ]);
  return `### The ring

One frame of the arena with ${players} players goes round four processes, one lap at a time. It takes ${formatInteger(ringBytes)} bytes with our envelope. Each of our hops decodes it, checks and encodes it again, and acknowledges on a \`Block\` link. The bare client is the one that we use, \`@nats-io/transport-node\`, and passes the same bytes on unread. Moleculer 0.14 sends events, with its logger, validator and middlewares off. Its records are one flat object for each row.

${markdownTable(['A lap', ...TIMING_HEADER], rings)}
With our packed bytes, which it does not read, Moleculer takes ${withSpread(ratios.ringVsMoleculerPacked)} times our time.

### Small messages

One process sends another bursts of ${formatInteger(burst)} messages of four numbers. A burst is timed until the reader has answered that it has them all, in order. Our input has a \`Depth\` of ${formatInteger(FLOOD_DEPTH)}, and the sender awaits \`writable\` after each message. The peers have no flow control.

${markdownTable(['A burst', 'Messages a second', ...TIMING_HEADER], floods)}
Moleculer gets its fastest serializer for each work, by a trial in the same run. Its Avro, ProtoBuf and Thrift serializers are left out, since they carry an event's content as JSON text.

${markdownTable(['Median in the trial, ms', 'A lap of records', 'A lap of bytes', 'A burst'], trials)}`;
}

function ticksSection({ size, timings, ratios, stateHash }: TicksResult): string {
  const many = `${formatInteger(size.many)} players`;
  const rows = Object.entries({
    [`${size.players} players, one worker`]: timings.aif,
    [`${size.players} players, plain loop`]: timings.plainLoop,
    [`${size.few} players, one worker`]: timings.few,
    [`${many}, one worker`]: timings.many,
    [`${many}, one worker, all of them audited`]: timings.allAudited,
    [`${many}, one worker, ${RELEASE}`]: timings.release,
  }).flatMap(([name, timing]) =>
    timing ? [[name, formatNumber(timing.meanMs), ...timingCells(timing)]] : [],
  );
  const release = ratios.allAuditedVsRelease
    ? `\nThe first release, ${RELEASE}, is built from git's history, and plays with a model that it trains in the same way. Its Auditor judges every player. When ours does too, our tick takes ${withSpread(ratios.allAuditedVsRelease)} of its time.\n`
    : '';
  return `### A tick

All thirteen AIMs of \`spg-online\` play a stepped match on the \`average\` link, with the twin's networks and the cheat detector. A tick includes its rollbacks, the simulated clients and the Scorer. The worker is a process of its own, which takes checkpoints. The plain loop calls the same handlers, and passes objects with no check, copy or checkpoint. Both end with the state hash \`${stateHash}\`. The map grows with the players, so density stays about the same. The ratios are of the means of ${size.roundTicks} ticks, since a median would hide the checkpoints.

${markdownTable(['A tick', 'Mean, ms', ...TIMING_HEADER], rows)}${release}`;
}

function capacityRow({ placement, players, tickDelayMs, peak, ...probe }: CapacityProbe): string[] {
  return [
    PLACEMENT_NAMES[placement],
    formatInteger(players),
    probe.holds ? 'yes' : 'no',
    percent(probe.lateRatio),
    tickDelayMs ? `${formatNumber(tickDelayMs.median)}, ${formatNumber(tickDelayMs.p99)}` : '',
    percent(probe.unpredictedRatio),
    probe.audited ? `${percent(probe.audited.judged)} (${percent(probe.audited.planned)})` : '',
    peak ? `${formatInteger(peak.megabytes)} (${formatInteger(peak.residentMegabytes)})` : '',
  ];
}

function capacitySection({ size, trials }: CapacityResult): string {
  const header = ['Placement', 'Players', 'Holds', 'Late ticks', 'Deadline to GS, ms: median, 99th'];
  const rows = Object.keys(PLACEMENTS).flatMap((placement) =>
    trials.filter((probe) => probe.placement === placement).sort((a, b) => a.players - b.players),
  );
  const split = placeFlags('split').map((word) => (word.includes('*') ? `'${word}'` : word));
  return `### Real time

Each row is one match of ${formatInteger(size.ticks)} ticks by \`aif run spg-online\`, on the \`average\` link, with the twin's networks and the cheat detector. A match _holds_ if under 1% of its ticks are late, GSp is in time for 99% of the ticks that need it, and the Auditor judges the share of play that it promised. The first seconds count too. The numbers of players are tried by bisection among ${size.ladder.join(', ')}. The simulated clients and the Scorer share the cores with the server. "Two workers" is how \`aif play\` places a match of over 64 players: \`${split.join(' ')}\`.

${markdownTable([...header, 'GSp late', 'Audited (promised)', 'Peak MB (plain sum)'], rows.map(capacityRow))}
Memory is what the controller, the broker and all workers have resident. Node's own code, which they share, counts once, and the targets are held to that. In brackets is the plain sum, as \`ps\` gives it, which counts that code once for each process.
`;
}

export function benchText(report: SpeedReport): string {
  return `Measured on ${report.machine}. The players' input is a recording of bots, so that no bot's thinking is timed. The model is trained on enough of their play to get the widest networks, as Melee's does. In the ring, the small messages and the tick, the contestants share one broker and take turns in short rounds, after a warm-up. A ratio is the median of the rounds' ratios, with its quartiles in brackets.

${targetsTable(report)}
${messagingSection(report.messaging)}
${ticksSection(report.ticks)}
${capacitySection(report.capacity)}
${clientBytesSection(report.clientBytes)}`;
}

export function soakText({ size, ...placements }: SoakResult): string {
  const rows = Object.entries(placements).map(([placement, each]) => [
    PLACEMENT_NAMES[placement as Placement],
    formatInteger(each.firstMegabytes),
    formatInteger(each.lastMegabytes),
    percent(each.growth),
    verdictOn(each.growth, TARGETS.memoryGrowth),
    `${formatInteger(each.peakMegabytes)} (${formatInteger(each.peakResidentMegabytes)})`,
  ]);
  const header = [
    'Placement',
    'After warm-up, MB',
    'At the end',
    'Growth',
    'Under 5%',
    'Peak MB (plain sum)',
  ];
  return `Two real-time matches of ${size.players} bots play side by side for ${size.minutes} minutes, with the twin's networks and the cheat detector, on ${describeMachine()}. The first ${size.warmUpMinutes} minutes are the warm-up. The figures are the medians of the first and the last tenth of the rest.

${markdownTable(header, rows)}`;
}
