// The ring and the flood: us, the bare nats client and Moleculer, each as four processes on the one broker.
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { CauseSource, encodeEnvelope } from '../../aif/communication/links/envelope.js';
import { asRecords, playedFrame } from './content.js';
import { type Contestant, interleave, say } from './contest.js';
import { writeRing } from './descriptors.js';
import { median, type Ratio, ratioOf, type Rounds, type Timing, timingOf } from './figures.js';
import { HOPS } from './laps.js';
import type { Order, Setting } from './peers/station.js';
import type { Program, Site } from './site.js';

export interface MessagingSize {
  players: number;
  /** How many small messages are timed as one. */
  burst: number;
  roundMs: number;
  warmUps: number;
  rounds: number;
  /** Moleculer's other three (Avro, ProtoBuf and Thrift) put an event's content into their packet as JSON text. */
  serializers: string[];
  trialRounds: number;
}

const WORKS = ['records', 'packed', 'small'] as const;
type Work = (typeof WORKS)[number];

export interface Messaging {
  players: number;
  burst: number;
  ringBytes: number;
  /** For each kind of content, the median ms of each serializer in its trial, and the one that was then used. */
  serializers: Record<Work, { trialMs: Record<string, number>; fastest: string }>;
  ring: Record<'aif' | 'bareNats' | 'moleculer' | 'moleculerPacked', Timing>;
  flood: Record<'aif' | 'bareNats' | 'moleculer', Timing & { perSecond: number }>;
  ratios: Record<
    'ringVsBareNats' | 'ringVsMoleculer' | 'ringVsMoleculerPacked' | 'throughputVsMoleculer',
    Ratio
  >;
}

export function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From) => To,
): Record<Key, To> {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, change(value)]);
  return Object.fromEntries(entries) as Record<Key, To>;
}

async function startPeer(site: Site, script: string, setting: Partial<Setting>): Promise<Program> {
  const stations = Array.from({ length: HOPS }, () => site.fork(`peers/${script}`));
  await Promise.all(stations.map((station, place) => station.ask({ ...setting, url: site.url, place })));
  return { ...stations[0]!, close: () => stations.forEach((station) => station.close()) };
}

/** A message as it is on our wire, envelope and all. */
function sealed(payload: Uint8Array): Uint8Array {
  const cause = { source: CauseSource.none, sequence: 0, index: 0 };
  const stamp = { sender: 0, incarnation: 0, sequence: 1, timeMs: 0, step: 0, key: '' };
  return encodeEnvelope({ ...stamp, cause, addressees: [{ link: 0, sequence: 1 }] }, payload);
}

export async function measureMessaging(site: Site, size: MessagingSize): Promise<Messaging> {
  const { players, burst, roundMs: forMs } = size;
  const { run, nextRound } = await site.start(writeRing(site.folder, burst));
  const frame = playedFrame(players);
  const { type } = run.graph.aims[0]!.outputs.find(({ name }) => name === 'Out')!;
  const packed = sealed(compileCodec(type).encode(frame));
  const contents = { records: asRecords(frame), packed, small: undefined };
  const turn = (peer: Program, work: Work): Contestant => {
    return () => peer.ask({ forMs, content: contents[work] } satisfies Order);
  };
  const ours = (port: string, order: unknown): Contestant => {
    return () => run.write(port, order).then(nextRound);
  };

  say("Finding Moleculer's fastest serializers");
  const bare = await startPeer(site, 'bare', { burst });
  const moleculers: Record<string, Program> = {};
  for (const serializer of size.serializers)
    moleculers[serializer] = await startPeer(site, 'moleculer', { burst, serializer });
  const serializers = {} as Messaging['serializers'];
  for (const work of WORKS) {
    // JSON would turn each byte into a decimal number.
    const fit = Object.entries(moleculers).filter(([name]) => work !== 'packed' || name !== 'JSON');
    const contestants = mapValues(Object.fromEntries(fit), (peer) => turn(peer, work));
    const trial = await interleave(contestants, { warmUps: size.trialRounds, rounds: size.trialRounds });
    const trialMs = mapValues(trial, (rounds) => median(rounds.flat()));
    serializers[work] = {
      trialMs,
      fastest: Object.keys(trialMs).sort((a, b) => trialMs[a]! - trialMs[b]!)[0]!,
    };
  }
  const moleculer = (work: Work): Contestant => turn(moleculers[serializers[work].fastest]!, work);

  say('The ring');
  const ring = await interleave(
    {
      aif: ours('Ring', { forMs, frame }),
      bareNats: turn(bare, 'packed'),
      moleculer: moleculer('records'),
      moleculerPacked: moleculer('packed'),
    },
    size,
  );
  say('Small messages');
  const flood = await interleave(
    { aif: ours('Flood', forMs), bareNats: turn(bare, 'small'), moleculer: moleculer('small') },
    size,
  );
  await site.clear();
  const withRate = (rounds: Rounds): Messaging['flood']['aif'] => {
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
