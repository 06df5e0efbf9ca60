import { type Aim, type AimDefinition, defineAim, type Hooks } from '../../../../aif/sdk/index.js';
import { openLinks } from '../../../evaluation/bots/links.js';
import { recordedPlayers } from '../../../evaluation/bots/recorded-players.js';
import type { Games } from '../../../game/loader/open-game.js';
import type { GSp, People, Scenes } from '../../../game/messages/wire.generated.js';
import { ownSnapshot } from '../../../game/own-snapshot.js';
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
const WARN_EVERY_MS = 5000;

async function setUp(aim: Aim<NodeShape>, games: Games, id: number): Promise<Hooks | undefined> {
  const { players, seed, network, fill } = aim.params;
  const { match, layout, game } = await openMatch(aim, games);
  const isInMatch = match.nodes.includes(id);
  for (const port of LINK_PORTS) await aim.select(port, isInMatch ? [keyOf(ALL), keyOf(id)] : []);
  const twin = new TwinInputPredictor(layout, (scenes) => aim.send('Scenes', scenes));
  aim.on('GSp', (prediction) => twin.receive(prediction));
  if (!isInMatch) return void LINK_PORTS.forEach((port) => aim.on(port, () => {}));

  warmUp(aim.clock, warmUpMatch(layout, game, players));
  const recording = id === SERVER ? undefined : aim.access.open('inputs');
  const people = recording && (await recordedPlayers(recording, layout, players, seed));
  let warnedAtMs = -Infinity;
  const options: SimulatedNodeOptions = {
    id,
    read: id === SERVER ? undefined : inputSourceOf(match, id, people),
    predictor: fill === 'twin' ? twin : undefined,
    linkFrom: linksTo(id, await openLinks(aim.access.open('network') ?? network, seed)),
    faults: parseFaults(aim.params.faults, match),
    onMalformed(from, why) {
      if (aim.clock.nowMs() - warnedAtMs < WARN_EVERY_MS) return;
      warnedAtMs = aim.clock.nowMs();
      aim.log.warn(`dropped a packet${from === ALL ? '' : ` of ${nodeName(from)}`}: ${why}`);
    },
  };
  let simulated!: SimulatedNode;
  let restored: { saved: SavedNode | undefined; sentBytes: number; isSeatTaken: boolean } | undefined;
  aim.on('In', ({ bytes }, { timeMs }) => simulated.deliver(bytes, timeMs, 'simulated'));
  aim.on('FromPeople', ({ bytes }, { timeMs }) => simulated.deliver(bytes, timeMs, 'real'));
  if (id !== SERVER)
    aim.on(
      'People',
      ({ people }) => void (simulated.isSeatTaken = people.some(({ player }) => player === id)),
    );

  let reportedPeriod = -Infinity;
  const update = (period: number): void => {
    const outgoing = simulated.update(period);
    const progress = period - reportedPeriod >= match.framesIn(REPORT_EVERY_MS) && progressOf(simulated);
    // It goes before the first packet, so that `lastSent` tells whether an earlier instance has sent any.
    if (progress) aim.send('Progress', progress);
    if (progress) reportedPeriod = period;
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
      [simulated.sentBytes, simulated.isSeatTaken] = [
        restored?.sentBytes ?? 0,
        restored?.isSeatTaken ?? false,
      ];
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

/** A peer plays the player whose number is that of its replica. The server idles in a topology that has none. */
export function defineNodeAim(games: Games, role: 'peer' | 'server'): AimDefinition<NodeShape> {
  return defineAim<NodeShape>((aim) => setUp(aim, games, role === 'server' ? SERVER : aim.replica.index));
}
