import fc from 'fast-check';
import { GAMES } from '../../../games/index.js';
import { noise } from '../../../netcode/random.js';
import { initialFrame } from '../../../spg/game/game.js';
import { Origin, sequentialIds } from '../../../spg/game/messages/frame.js';
import { GameStateEngine } from '../../../spg/server/gse/game-state-engine.js';
import { runInline } from '../../../spg/server/gse/run-inline.js';
import { checksumOf, hexOf, NO_CHECKSUM } from '../../../spg/sync/lockstep/desync/checksum.js';
import { decodeInputs, encodeOwnInput } from '../../../spg/sync/lockstep/input-codec.js';
import { SERVER } from '../../../spg/sync/lockstep/match.js';
import { InputJitterBuffer } from '../../../spg/sync/lockstep/ordering/input-jitter-buffer.js';
import { decodePacket } from '../../../spg/sync/lockstep/packets.js';
import { progressOf } from '../../../spg/sync/lockstep/workflow/progress.js';
import { LockstepScorer } from '../../../spg/sync/lockstep/workflow/scorer.js';
import { SEEDED } from '../../support/files.js';
import { matchOf } from './in-memory-match.js';
import { finishInSync, HOSTED, inMemoryMatch, TOPOLOGIES } from './support.js';

const loggedInputs = (sim, id) => {
  const { match } = sim;
  const frames = sim.node(id).simulation.framesFrom(0, Infinity);
  return frames.map((frame) => decodeInputs(frame, match.specs, match.settings.players));
};

test('the peers play the very match that a server would, given the same inputs', () => {
  const players = 3;
  const ticks = 200;
  const input = (player, tick) => [2 * noise(1, player, tick) - 1, -1, Math.round(noise(2, player, tick))];
  const optionsOf = (id) => ({ read: (frame) => input(id, frame) });
  const sim = inMemoryMatch({
    game: 'arena',
    topology: 'hostless',
    players,
    ticks,
    logicRate: 60,
    optionsOf,
  });

  const { layout } = GAMES.arena;
  const game = GAMES.arena.create({ players, seed: 1 });
  const gse = new GameStateEngine(
    { layout, correction: 'input', rollbackTicks: 0 },
    initialFrame(layout, game, players),
  );
  let checksum = NO_CHECKSUM;
  for (let tick = 0; tick < ticks; tick++) {
    for (let player = 0; player < players; player++) gse.receiveInput(player, tick, input(player, tick));
    checksum = checksumOf(runInline(gse.advance(), game).state.frame, checksum);
  }
  expect(finishInSync(sim).stateHash).toBe(hexOf(checksum));
});

test.each([
  [30, 601, 301],
  [7, 600, 70],
  [120, 50, 50],
])('at %d frames a second, %d ticks are %d frames', (logicRate, ticks, frames) => {
  const sim = inMemoryMatch({ players: 2, logicRate, ticks });
  expect(finishInSync(sim).frames).toBe(frames);
  expect(sim.node(1).simulation.latest.state.tick).toBe(ticks - 1);
});

test('at a tick rate that is no whole number, no frame is left without a tick', () => {
  const game = { ...GAMES.pong, layout: { ...GAMES.pong.layout, tickRate: 29.97 } };
  const match = matchOf({ game, ticks: 1000 });
  const frames = [...sequentialIds(1001)];
  expect(frames.map((frame) => match.ticksIn(frame))).toEqual(frames);
});

test.each([
  ['its checkpoint', ({ state }) => state],
  ['nothing', () => undefined],
])('a scorer that starts again late, with %s, waits for every report before it decides', (_, savedOf) => {
  const sim = inMemoryMatch({ players: 3, ticks: 60 }).playUntil(30);
  const scorer = new LockstepScorer(sim.match, console, structuredClone(savedOf(sim.scorer)));
  finishInSync(sim);
  const outcomes = [...sim.nodes.values()].map((simulated, at) => {
    const outcome = scorer.outcome(200_000 + 100 * at);
    scorer.receive(progressOf(simulated), 200_000 + 100 * at);
    return outcome.isOver;
  });
  expect([outcomes, scorer.outcome(200_500)]).toEqual([[false, false, false], { isOver: true }]);
});

describe.each(TOPOLOGIES)('%s', (topology) => {
  test('on the worst preset, all end with one hash, and no state travels', () => {
    const parts = new Set();
    const intercept = (_from, _to, bytes) => {
      for (const name of Object.keys(decodePacket(bytes).parts)) parts.add(name);
      return bytes;
    };
    const summary = finishInSync(inMemoryMatch({ topology, network: 'poor', ticks: 600, intercept }));
    expect(summary.desyncs).toEqual([]);
    expect([...parts]).toContain(topology === 'hostless' ? 'share' : 'order');
    expect([...parts]).not.toContain('snapshot');
  });

  test('on a perfect link, nothing is late and nothing is missing', () => {
    const { lateTicks, inputs } = finishInSync(inMemoryMatch({ topology, network: 'perfect', ticks: 200 }));
    expect([lateTicks, inputs.missing, inputs.expected]).toEqual([0, 0, 400]);
  });

  test('a host that is killed halfway comes back, and all end with one hash', () => {
    const { hosts } = finishInSync(
      inMemoryMatch({ topology, network: 'poor', ticks: 800, faults: 'kill:host@400-600' }),
    );
    const expected = { hostless: [], 'server-host': ['server', 'server'] }[topology];
    expect(hosts).toEqual(expected ?? [0, expect.any(Number)]);
  });
});

describe('with no host', () => {
  test('all wait for one', () => {
    const sim = inMemoryMatch({ topology: 'hostless', network: 'good', ticks: 600, faults: 'cut:2@100-400' });
    expect(sim.playUntil(390).played(0)).toBeLessThanOrEqual(50);
    const { lateTicks, inputs } = finishInSync(sim);
    expect(lateTicks).toBeGreaterThan(200);
    expect(inputs.missing).toBe(0);
  });

  test('a peer that starts again keeps the inputs that it had given, although only one other had got them', () => {
    let reads = 0;
    const sim = inMemoryMatch({
      topology: 'hostless',
      network: 'good',
      players: 3,
      ticks: 400,
      faults: 'kill:0@140-170',
      optionsOf: () => ({ read: () => [noise(3, reads++), 0, 0, 0] }),
      intercept: (from, to, bytes, { period }) =>
        from === 0 && to === 2 && period > 60 && period < 130 ? undefined : bytes,
    });
    const before = loggedInputs(sim.playUntil(160), 1);
    expect(before.length).toBeGreaterThan(sim.played(2) + 10);
    finishInSync(sim);
    expect(loggedInputs(sim, 2).slice(0, before.length)).toEqual(before);
  });
});

describe.each(HOSTED)('with a host (%s)', (topology) => {
  const hostOf = (sim) => sim.node(topology === 'server-host' ? SERVER : 0);

  test.each(['cut', 'slow'])('a peer that is %s pauses no one, and catches up at speed', (fault) => {
    const sim = inMemoryMatch({ topology, network: 'good', ticks: 600, faults: `${fault}:2@100-340` });
    const behind = (tick) => sim.playUntil(tick).played(1) - sim.played(2);
    expect(behind(338)).toBeGreaterThan(50);
    expect(behind(400)).toBeLessThan(4);
    const { lateTicks, peers, hosts } = finishInSync(sim);
    expect([lateTicks, peers[2].snapshots, hosts.length]).toEqual([0, 0, 1]);
  });

  test('the host holds back when everyone is cut off', () => {
    const sim = inMemoryMatch({
      topology,
      network: 'good',
      ticks: 600,
      faults:
        'cut:1@100-500,cut:2@100-500,cut:3@100-500' + (topology === 'server-host' ? ',cut:0@100-500' : ''),
    });
    const held = hostOf(sim.playUntil(250)).simulation.confirmed;
    expect(held).toBeLessThanOrEqual(50 + 45);
    expect(hostOf(sim.playUntil(495)).simulation.confirmed).toBe(held);
    expect(finishInSync(sim).hosts).toHaveLength(1);
  });

  test.each(['late:3@500', 'cut:3@60-500', 'kill:3@60-500'])(
    'after %s, a snapshot and the inputs since bring the peer back',
    (faults) => {
      const sim = inMemoryMatch({ topology, ticks: 700, faults });
      const { lateTicks, peers } = finishInSync(sim);
      expect([lateTicks, peers[3].snapshots]).toEqual([0, 1]);
      const origins = loggedInputs(sim, 1).map((inputs) => inputs[3].origin);
      expect([origins[200], origins.slice(-30)]).toEqual([
        Origin.neutral,
        expect.arrayContaining([Origin.real]),
      ]);
    },
  );
});

describe('an election', () => {
  test('follows each death, and a peer that is gone has no hash', () => {
    const sim = inMemoryMatch({ players: 5, ticks: 2000, faults: 'kill:host@200,kill:host@900' });
    const { hosts, peerHashes, stateHash, ticks, lateTicks } = sim.finish();
    expect([new Set(hosts).size, ticks]).toEqual([3, 2000]);
    expect(peerHashes).toEqual(
      [0, 1, 2, 3, 4].map((peer) => (hosts.slice(0, 2).includes(peer) ? null : stateHash)),
    );
    expect(lateTicks).toBeLessThan(2 * 180);
  });

  test('is not won by a minority that is cut off', () => {
    const isApart = (from, to, period) => period > 50 && period < 500 && from > 2 !== to > 2;
    const intercept = (from, to, bytes, { period }) => (isApart(from, to, period) ? undefined : bytes);
    expect(finishInSync(inMemoryMatch({ players: 5, intercept }))).toMatchObject({
      hosts: [0],
      lateTicks: 0,
    });
  });

  test('makes a host that was cut off take back the frames that nobody got', () => {
    const sim = inMemoryMatch({ ticks: 600, faults: 'cut:host@100-400' }).playUntil(200);
    expect(sim.played(0)).toBeGreaterThan(sim.played(1) + 30);
    const { hosts, desyncs } = finishInSync(sim);
    expect([hosts.length, desyncs]).toEqual([2, []]);
  });

  test('leaves the last of two to play on alone', () => {
    const { hosts, peerHashes, stateHash } = inMemoryMatch({
      players: 2,
      ticks: 400,
      faults: 'kill:host@100',
    }).finish();
    expect([hosts, peerHashes]).toEqual([
      [0, 1],
      [null, stateHash],
    ]);
  });

  test('cannot be held for a server, so the match fails and says who is gone', () => {
    const { failure } = inMemoryMatch({
      topology: 'server-host',
      players: 1,
      faults: 'kill:server@100',
    }).finish();
    expect(failure).toMatch(/has stood at frame \d+ for two minutes.* Gone: the server\./);
  });
});

describe('a missing input', () => {
  const fill = (guessed) => {
    const predict = () => guessed() && Array.from({ length: 4 }, guessed);
    const optionsOf = () => ({ read: () => [0.25, 1, 0, 0], predictor: { observe() {}, predict } });
    const sim = inMemoryMatch({
      players: 3,
      network: 'perfect',
      ticks: 300,
      faults: 'cut:2@100-200',
      optionsOf,
    });
    finishInSync(sim);
    return loggedInputs(sim, 1).map((inputs) => inputs[2]);
  };

  test("is the twin's guess, made legal and with no one-shot, and a twin that never repeats itself does no harm", () => {
    const inputs = fill(() => 1 + Math.random());
    expect(inputs.filter(({ origin }) => origin === Origin.twinInput)).toEqual(
      Array(15).fill({ origin: Origin.twinInput, values: [1, 0, 1, 1] }),
    );
    expect(inputs[90]).toEqual({ origin: Origin.neutral, values: [0, 0, 0, 0] });
  });

  test('is the last one if there is no guess', () => {
    expect(fill(() => undefined)[60]).toEqual({ origin: Origin.repeated, values: [0.25, 0, 0, 0] });
  });

  test('still fires once if it comes late', () => {
    const buffer = new InputJitterBuffer(matchOf({ bufferFrames: 0 }));
    const idle = encodeOwnInput([0, 0, 0, 0]);
    const serve = encodeOwnInput([0, 1, 0, 0]);
    buffer.put(10, [idle], 10);
    expect([10, 11].map((now) => buffer.take(now).values)).toEqual([[0, 0, 0, 0], undefined]);
    const lateOneShots = [12, 13].map((now) => {
      buffer.put(now, [idle, serve, idle, idle].slice(0, now - 9), now);
      return [...buffer.take(now).lateOneShots];
    });
    expect(lateOneShots).toEqual([[[1, 1]], []]);
  });
});

test('whatever is killed, cut off or slowed, the peers end with one hash, and no desync is reported', () => {
  const fault = fc
    .tuple(
      fc.constantFrom('kill', 'cut', 'slow'),
      fc.constantFrom('host', 'all', 0, 1),
      fc.nat(390),
      fc.nat(400),
    )
    .map(([kind, who, from, length]) => `${kind}:${who}@${from}-${from + length + 1}`);
  const settings = fc.record({
    topology: fc.constantFrom(...TOPOLOGIES),
    players: fc.integer({ min: 2, max: 4 }),
    seed: fc.nat(1000),
    faults: fc.array(fault, { minLength: 1, maxLength: 4 }).map(String),
  });
  fc.assert(
    fc.property(settings, (each) =>
      expect(finishInSync(inMemoryMatch({ ...each, network: 'poor', ticks: 400 })).desyncs).toEqual([]),
    ),
    { ...SEEDED, numRuns: 20 },
  );
});
