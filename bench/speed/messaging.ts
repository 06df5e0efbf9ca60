// Measures latency round a ring, and throughput under a flood of small messages. Our runtime, the bare nats client and
// Moleculer each run as four processes on the same broker.
//
// Our hop checks, encodes and decodes a state that the bare client (which uses `publish`) never reads. That is most
// of the difference between them: about 11 µs when done twice in a row, and 50 µs in a process that has just woken
// with cold caches.
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { CauseSource, encodeEnvelope } from '../../aif/communication/links/envelope.js';
import { writeRing } from './descriptors.js';
import type { BenchEnvironment, ForkedProcess } from './environment.js';
import { type BenchCase, interleave, logProgress } from './interleave.js';
import { asRecords, playedFrame } from './payloads.js';
import type { PeerConfig, RoundRequest } from './peers/peer-node.js';
import { HOPS } from './round-timer.js';
import { median, type Ratio, ratioOf, type Rounds, type Timing, timingOf } from './statistics.js';

export interface MessagingSize {
  players: number;
  /** How many small messages are timed as one. */
  burst: number;
  roundMs: number;
  warmUps: number;
  rounds: number;
  /**
   * The serializers of Moleculer to try. Its Avro, ProtoBuf and Thrift ones only wrap an event's content as JSON
   * text.
   */
  serializers: string[];
  /** How many rounds each serializer gets when the fastest is chosen. */
  trialRounds: number;
}

const WORKLOADS = ['records', 'packed', 'small'] as const;
type Workload = (typeof WORKLOADS)[number];

export interface MessagingResult {
  players: number;
  burst: number;
  ringBytes: number;
  /** For each kind of content, the median ms of each serializer in its trial, and the one that was then used. */
  serializers: Record<Workload, { trialMs: Record<string, number>; fastest: string }>;
  ring: Record<'aif' | 'bareNats' | 'moleculer' | 'moleculerPacked', Timing>;
  flood: Record<'aif' | 'bareNats' | 'moleculer', Timing & { perSecond: number }>;
  ratios: Record<
    'ringVsBareNats' | 'ringVsMoleculer' | 'ringVsMoleculerPacked' | 'throughputVsMoleculer',
    Ratio
  >;
}

function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From) => To,
): Record<Key, To> {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, change(value)]);
  return Object.fromEntries(entries) as Record<Key, To>;
}

async function startPeer(
  environment: BenchEnvironment,
  script: string,
  config: Partial<PeerConfig>,
): Promise<ForkedProcess> {
  const nodes = Array.from({ length: HOPS }, () => environment.fork(`peers/${script}`));
  await Promise.all(
    nodes.map((node, position) => node.request({ ...config, url: environment.url, position })),
  );
  return { ...nodes[0]!, close: () => nodes.forEach((node) => node.close()) };
}

/** Wraps a payload in our envelope, so that the peers carry as many bytes as we do. */
function withEnvelope(payload: Uint8Array): Uint8Array {
  const cause = { source: CauseSource.none, sequence: 0, index: 0 };
  const stamp = { sender: 0, incarnation: 0, sequence: 1, timeMs: 0, step: 0, key: '' };
  return encodeEnvelope({ ...stamp, cause, addressees: [{ link: 0, sequence: 1 }] }, payload);
}

export async function measureMessaging(
  environment: BenchEnvironment,
  size: MessagingSize,
): Promise<MessagingResult> {
  const { players, burst, roundMs: forMs } = size;
  const { run, nextRound } = await environment.start(writeRing(environment.folder, burst));
  const frame = playedFrame(players);
  const { type } = run.graph.aims[0]!.outputs.find(({ name }) => name === 'Out')!;
  const packed = withEnvelope(compileCodec(type).encode(frame));
  const contents = { records: asRecords(frame), packed, small: undefined };
  const peerCase = (peer: ForkedProcess, workload: Workload): BenchCase => {
    return () => peer.request({ forMs, content: contents[workload] } satisfies RoundRequest);
  };
  const aifCase = (port: string, request: unknown): BenchCase => {
    return () => run.write(port, request).then(nextRound);
  };

  logProgress("Finding Moleculer's fastest serializers");
  const bare = await startPeer(environment, 'bare', { burst });
  const moleculers: Record<string, ForkedProcess> = {};
  for (const serializer of size.serializers)
    moleculers[serializer] = await startPeer(environment, 'moleculer', { burst, serializer });
  const serializers = {} as MessagingResult['serializers'];
  for (const workload of WORKLOADS) {
    // JSON would turn each byte into a decimal number.
    const eligible = Object.entries(moleculers).filter(([name]) => workload !== 'packed' || name !== 'JSON');
    const cases = mapValues(Object.fromEntries(eligible), (peer) => peerCase(peer, workload));
    const timings = await interleave(cases, { warmUps: size.trialRounds, rounds: size.trialRounds });
    const trialMs = mapValues(timings, (rounds) => median(rounds.flat()));
    serializers[workload] = {
      trialMs,
      fastest: Object.keys(trialMs).sort((a, b) => trialMs[a]! - trialMs[b]!)[0]!,
    };
  }
  const moleculer = (workload: Workload): BenchCase =>
    peerCase(moleculers[serializers[workload].fastest]!, workload);

  logProgress('The ring');
  const ring = await interleave(
    {
      aif: aifCase('Ring', { forMs, frame }),
      bareNats: peerCase(bare, 'packed'),
      moleculer: moleculer('records'),
      moleculerPacked: moleculer('packed'),
    },
    size,
  );
  logProgress('Small messages');
  const flood = await interleave(
    { aif: aifCase('Flood', forMs), bareNats: peerCase(bare, 'small'), moleculer: moleculer('small') },
    size,
  );
  await environment.stopCases();
  const withRate = (rounds: Rounds): MessagingResult['flood']['aif'] => {
    const timing = timingOf(rounds);
    return { ...timing, perSecond: (1000 * burst) / timing.medianMs };
  };
  return {
    players,
    burst,
    ringBytes: packed.length,
    serializers,
    ring: mapValues(ring, timingOf),
    flood: mapValues(flood, withRate),
    ratios: {
      ringVsBareNats: ratioOf(ring.aif, ring.bareNats, median),
      ringVsMoleculer: ratioOf(ring.moleculer, ring.aif, median),
      ringVsMoleculerPacked: ratioOf(ring.moleculerPacked, ring.aif, median),
      throughputVsMoleculer: ratioOf(flood.moleculer, flood.aif, median),
    },
  };
}
