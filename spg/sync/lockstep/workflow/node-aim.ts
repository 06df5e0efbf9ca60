// The AIM that runs one lockstep node, as a peer or as the server.
// A swap restarts the node, so swapping a hosting peer causes an election. For that reason the peer fails the
// `snapshot` check of `aif conform`.
import { type Aim, type AimDefinition, defineAim, type Hooks } from '../../../../aif/sdk/index.js';
import { openLinks } from '../../../evaluation/bots/links.js';
import { recordedPlayers } from '../../../evaluation/bots/recorded-players.js';
import type { Games } from '../../../game/loader/open-game.js';
import type { GSp, People, Scenes } from '../../../game/messages/wire.generated.js';
import { ownSnapshot } from '../../../game/own-snapshot.js';
import { throttleLog } from '../../../game/throttle.js';
import { warmUp } from '../../../game/warm-up.js';
import { warmUpMatch } from '../../../server/gse/warm-up.js';
import { ALL, nodeName, SERVER } from '../match.js';
import type { SavedNode } from '../node.js';
import { TwinInputPredictor } from '../ordering/twin-input-predictor.js';
import type { Packet, Progress } from '../wire.generated.js';
import { parseFaults } from './faults.js';
import { inputSourceOf } from './input-source.js';
import { keyOf, type LockstepParams, openMatch } from './open-match.js';
import { progressOf, REPORT_EVERY_MS } from './progress.js';
import { linksTo, SimulatedNode, type SimulatedNodeOptions } from './simulated-node.js';

export interface NodeShape {
  inputs: { In: Packet; FromPeople: Packet; GSp: GSp; People: People };
  outputs: { Out: Packet; Progress: Progress; Scenes: Scenes };
  params: LockstepParams & { network: string; faults: string; fill: 'twin' | 'repeat' };
}

const LINK_PORTS = ['In', 'FromPeople'] as const;

async function setUp(aim: Aim<NodeShape>, games: Games, id: number): Promise<Hooks | undefined> {
  const { players, seed, network, fill } = aim.params;
  const { match, layout, game } = await openMatch(aim, games);
  const isInMatch = match.nodes.includes(id);
  for (const port of LINK_PORTS) await aim.select(port, isInMatch ? [keyOf(ALL), keyOf(id)] : []);
  const twin = new TwinInputPredictor(layout, (scenes) => aim.send('Scenes', scenes));
  aim.on('GSp', (prediction) => twin.receive(prediction));
  if (!isInMatch) {
    for (const port of LINK_PORTS) aim.on(port, () => {});
    return undefined;
  }

  warmUp(aim.clock, warmUpMatch(layout, game, players));
  const recording = id === SERVER ? undefined : aim.access.open('inputs');
  const people = recording && (await recordedPlayers(recording, layout, players, seed));
  const warn = throttleLog(aim.clock, (text) => aim.log.warn(text));
  const options: SimulatedNodeOptions = {
    id,
    read: id === SERVER ? undefined : inputSourceOf(match, id, people),
    predictor: fill === 'twin' ? twin : undefined,
    linkFrom: linksTo(id, await openLinks(aim.access.open('network') ?? network, seed)),
    faults: parseFaults(aim.params.faults, match),
    onMalformed(from, why) {
      warn(`dropped a packet${from === ALL ? '' : ` of ${nodeName(from)}`}: ${why}`);
    },
  };
  let simulated!: SimulatedNode;
  let restored: { saved: SavedNode | undefined; sentBytes: number; isSeatTaken: boolean } | undefined;
  aim.on('In', ({ bytes }, { timeMs }) => simulated.deliver(bytes, timeMs, 'simulated'));
  aim.on('FromPeople', ({ bytes }, { timeMs }) => simulated.deliver(bytes, timeMs, 'real'));
  if (id !== SERVER) {
    aim.on('People', ({ people }) => {
      simulated.isSeatTaken = people.some(({ player }) => player === id);
    });
  }

  let reportedPeriod = -Infinity;
  const update = (period: number): void => {
    const outgoing = simulated.update(period);
    const progress = period - reportedPeriod >= match.framesIn(REPORT_EVERY_MS) && progressOf(simulated);
    if (progress) {
      // The report goes before the first packet, so `lastSent` tells whether an earlier instance has sent any
      // packet.
      aim.send('Progress', progress);
      reportedPeriod = period;
    }
    for (const { to, bytes } of outgoing) aim.send('Out', { bytes }, keyOf(to));
  };
  return {
    start() {
      const atMs = aim.clock.nowMs();
      const isResuming = restored !== undefined || aim.lastSent('Progress') !== undefined;
      simulated = new SimulatedNode(
        match,
        options,
        isResuming ? { atMs, saved: restored?.saved } : undefined,
      );
      simulated.sentBytes = restored?.sentBytes ?? 0;
      simulated.isSeatTaken = restored?.isSeatTaken ?? false;
      const first = isResuming ? Math.floor(atMs / match.frameMs) + 1 : 0;
      aim.clock.every(match.frameMs, (index) => update(first + index), first * match.frameMs);
    },
    ...ownSnapshot(
      'lockstep node 1',
      () =>
        simulated
          ? { saved: simulated.save(), sentBytes: simulated.sentBytes, isSeatTaken: simulated.isSeatTaken }
          : restored,
      (saved) => (restored = saved),
    ),
  };
}

/**
 * A peer plays the player whose number is its replica index. The server idles in a topology that has no
 * server.
 */
export function defineNodeAim(games: Games, role: 'peer' | 'server'): AimDefinition<NodeShape> {
  return defineAim<NodeShape>((aim) => setUp(aim, games, role === 'server' ? SERVER : aim.replica.index));
}
