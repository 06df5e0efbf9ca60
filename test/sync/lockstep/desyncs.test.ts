import { GAMES } from '../../../games/index.js';
import { GameContext } from '../../../spg/client/game-context.js';
import { column, unpackOperations } from '../../../spg/game/messages/frame.js';
import { FrameInterpolator } from '../../../spg/sync/lockstep/browser/frame-interpolator.js';
import { SERVER } from '../../../spg/sync/lockstep/match.js';
import { finishInSync, inMemoryMatch, TOPOLOGIES } from './support.js';

/** Plays up to an edit at tick 200, and gives the frame that the peer plays next. */
const frameOfEdit = (sim, peer) => sim.playUntil(200).played(peer);
const scoresOf = ({ actors }) => [...column(actors, 'score')];
const interpolatorOf = ({ match }, player) =>
  new FrameInterpolator(new GameContext(match.layout, match.game, player));

test.each(TOPOLOGIES.flatMap((topology) => [0, 2].map((peer) => [topology, peer])))(
  '%s: peer %d edits its score, is named with the frame and the field, and is restored',
  (topology, peer) => {
    const sim = inMemoryMatch({
      game: 'arena',
      topology,
      players: 3,
      network: 'poor',
      ticks: 400,
      faults: `edit:${peer}@200`,
    });
    const frame = frameOfEdit(sim, peer);
    const field = `actors[${peer}].score`;
    expect(finishInSync(sim).desyncs).toEqual([
      { frame, tick: 2 * frame + 1, peer, field, found: '100', expected: '0', isRestored: true },
    ]);
    expect(sim.logs.at(-1)).toBe(
      `desync at frame ${frame}: peer ${peer} was outvoted and has been restored. Its ${field} is 100, and should be 0`,
    );
  },
);

test('an edit leaves no trace in the match', () => {
  const optionsOf = () => ({ read: (frame) => [(frame % 20) / 20, 1, 0, 0] });
  const hashOf = (faults) =>
    finishInSync(inMemoryMatch({ topology: 'hostless', ticks: 400, optionsOf, faults })).stateHash;
  expect(hashOf('edit:1@100,edit:1@300,edit:3@399')).toBe(hashOf(''));
});

test.each(['hostless', 'client-host'])('%s: of two peers, the lower one wins the tie', (topology) => {
  const { desyncs } = finishInSync(inMemoryMatch({ topology, players: 2, ticks: 300, faults: 'edit:1@100' }));
  expect(desyncs).toMatchObject([{ peer: 1, isRestored: true }]);
});

test('a peer that will not be restored is named all the same', () => {
  const sim = inMemoryMatch({ ticks: 400, faults: 'edit:2@100' });
  sim.node(2).snapshots.requestFrom = () => {};
  const { failure, desyncs } = sim.finish();
  expect(desyncs).toEqual([
    { peer: 2, frame: expect.any(Number), tick: expect.any(Number), isRestored: false },
  ]);
  expect(failure).toMatch(/cannot agree/);
});

test('a game that is not deterministic is reported with its field and the remedy', () => {
  let calls = 0;
  const create = (options) => {
    const game = GAMES.pong.create(options);
    const rules = (frame) => ({ columns: { wins: column(frame.actors, 'wins').map(() => calls++) } });
    return { ...game, engines: { ...game.engines, rules } };
  };
  const sim = inMemoryMatch({ game: { ...GAMES.pong, create }, players: 2, ticks: 300 });
  expect(sim.finish().desyncs[0]).toMatchObject({ frame: 0, peer: 1, field: 'actors[0].wins' });
  expect(sim.logs.filter((text) => text.includes('aif synctest'))).toHaveLength(1);
});

describe('in a mixed match', () => {
  const mixed = (settings) => inMemoryMatch({ topology: 'mixed', ticks: 600, ...settings });

  test('the server outvotes all the peers together, the host among them', () => {
    const { desyncs, key } = finishInSync(mixed({ faults: 'edit:all@200' }));
    expect(desyncs.map(({ peer, isRestored }) => [peer, isRestored]).sort()).toEqual(
      [0, 1, 2, 3].map((peer) => [peer, true]),
    );
    expect(Math.max(...key.score, ...key.wins)).toBeLessThan(5);
  });

  test('a peer shows no key operation and no score but those that the server has sent', () => {
    const optionsOf = (id) =>
      id === SERVER ? {} : { read: (frame) => [frame < 20 ? 0 : 2 * id - 1, frame > 10 ? 1 : 0, 0, 0] };
    const sim = mixed({ players: 2, faults: 'cut:server@0-280', optionsOf });
    const interpolator = interpolatorOf(sim, 1);
    const shown = (tick) => {
      const { frame, events } = interpolator.scene(sim.playUntil(tick).node(1), new Map(), sim.nowMs);
      return [scoresOf(frame), events.flatMap((event) => unpackOperations(event, 'point')).length];
    };
    expect(shown(270)).toEqual([[0, 0], 0]);
    expect(scoresOf(sim.node(1).simulation.latest.state)).not.toEqual([0, 0]);
    const [scores, points] = shown(360);
    expect(scores).toEqual(scoresOf(sim.node(SERVER).simulation.latest.state));
    expect(points).toBeGreaterThan(0);
  });

  test('a server that missed two elections takes back the frames that only it got, and voids no point', () => {
    const optionsOf = (id) => (id === SERVER ? {} : { read: (frame) => [2 * (id % 2) - 1, frame % 2, 0, 0] });
    const faults =
      'cut:1@60-160,cut:2@60-160,cut:3@60-160,kill:0@130-1000,cut:server@130-900,kill:host@500-1000';
    const sim = mixed({ network: 'good', logicRate: 10, ticks: 1200, faults, optionsOf });
    const { hosts, desyncs } = finishInSync(sim);
    expect([hosts.length, desyncs, sim.node(SERVER).snapshots.counts.snapshots]).toEqual([3, [], 0]);
  });

  test('a server that must take a snapshot from a client keeps its own score', () => {
    const optionsOf = (id) => (id === SERVER ? {} : { read: () => [0, 0, 0, 0] });
    const sim = mixed({
      players: 2,
      logicRate: 5,
      ticks: 5600,
      faults: 'cut:server@10-5000,edit:all@4900',
      optionsOf,
    });
    const { key } = finishInSync(sim);
    expect(sim.node(SERVER).snapshots.counts.snapshots).toBe(1);
    expect(Math.max(...key.score)).toBeLessThan(3);
  });
});

test('the picture moves on evenly between frames that come unevenly', () => {
  const sim = inMemoryMatch({
    game: 'arena',
    network: { latencyMs: 100, jitterMs: 45, lossRatio: 0, burstPackets: 1 },
    bufferFrames: 4,
  });
  const interpolator = interpolatorOf(sim, 1);
  const stepsOf = (values) => values.slice(61).map((value, at) => value - values[60 + at]);
  const played = [];
  const shown = [];
  for (sim.playUntil(100); played.length < 120; sim.step()) {
    played.push(sim.played(1));
    for (const part of [0, 0.25, 0.5, 0.75]) {
      const { frame } = interpolator.scene(sim.node(1), new Map(), sim.nowMs + part * sim.match.frameMs);
      shown.push({ at: interpolator.shown, x: column(frame.actors, 'x')[0] });
    }
  }
  expect(new Set(stepsOf(played)).size).toBeGreaterThan(2);
  const steps = stepsOf(shown.slice(200).map(({ at }) => at));
  expect(Math.min(...steps)).toBeGreaterThan(0.2);
  expect(Math.max(...steps)).toBeLessThan(0.3);
  const moves = stepsOf(shown.slice(200).map(({ x }) => x)).map(Math.abs);
  // A quarter of a frame is half a tick, and an actor goes at most 4 a tick.
  expect(moves.filter(Boolean).length).toBeGreaterThan(150);
  expect(Math.max(...moves)).toBeLessThan(2.5);
});
