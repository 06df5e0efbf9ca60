// The live Auditor's budget, on made play that the released detector judges.
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { openResource } from '../../aif/index.js';
import { packagePath, readPackageJson } from '../../aif/platform/paths.js';
import { noise } from '../../netcode/random.js';
import { Auditor } from '../../spg/anticheat/audit/auditor.js';
import { Detector } from '../../spg/anticheat/detector.js';
import { FrameMonitor } from '../../spg/anticheat/monitor/frame-monitor.js';
import { newScheduleState } from '../../spg/anticheat/monitor/turn-schedule.js';
import { openDetector } from '../../spg/anticheat/open-detector.js';
import { emptyRows, Origin, sequentialIds } from '../../spg/game/messages/frame.js';
import { FrameTracks } from '../../spg/twin/history/frame-tracks.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { nearestOthers } from '../../spg/twin/history/neighbours.js';
import { rowAt } from '../../spg/twin/history/track.js';

const FOLDER = 'test/fixtures/released/v1/detector';
const { layout } = readPackageJson(`${FOLDER}/f47016d3ab75f2c6/detector.json`);
const PLAYERS = 24;
let released, detector;

beforeAll(async () => {
  released = await openDetector(await openResource(packagePath(FOLDER)), { layout });
  // The made play is not the game's, so only the signals that it is made for count.
  const { norms } = released.manifest.twin;
  const twin = {
    ...released.manifest.twin,
    norms: { speed: norms.speed, 'rate of jump': norms['rate of jump'] },
  };
  detector = new Detector(released.version, { ...released.manifest, twin, labels: null }, released.twin);
});
afterAll(() => released.twin.close());

const nobody = (_player) => false;

function frameAt(tick, { players = PLAYERS, hasTurbo = nobody, isFast = nobody } = {}) {
  const rowsOf = (valuesOf) => {
    const rows = emptyRows(sequentialIds(players), Object.keys(valuesOf(0)));
    for (const id of rows.ids) {
      const row = valuesOf(id);
      for (const { name, values } of rows.columns) values[id] = row[name];
    }
    return rows;
  };
  const inputs = rowsOf((id) => ({
    stick: 2 * noise(1, id, tick >> 3) - 1,
    jump: hasTurbo(id) ? tick % 2 : Math.floor((tick + id) / 30) % 2,
  }));
  const actors = rowsOf((id) => ({
    x: 1 + 40 * noise(2, id) + (isFast(id) ? 8 : 0.01) * tick,
    y: 1 + noise(3, id),
    move: NaN,
    energy: 100,
    build: NaN,
  }));
  inputs.origins.forEach((_, id) => {
    if (noise(4, id, tick) < 0.01) inputs.origins[id] = Origin.twinInput;
  });
  return { tick, revision: 0, inputs, actors, objects: [], operations: [] };
}

function newAuditor(options = {}, saved = undefined) {
  const defaults = { players: PLAYERS, policy: 'report' as const, auditBudget: 8, seed: 1 };
  return new Auditor(layout, detector, { ...defaults, ...options }, saved);
}

function play(auditor, from, to, made = {}) {
  for (let tick = from; tick < to; tick++)
    auditor.addState({ frame: frameAt(tick, made), revisions: [], confirmedTick: tick - 8 });
  return auditor;
}

function auditOf(auditor) {
  auditor.finish();
  return auditor.audit();
}

const flaggedIn = ({ players }) => players.filter(({ flagged }) => flagged).map(({ player }) => player);

test.each([1, 59, 60, 70, 245, 256, 300])('a match of %i ticks is judged as much as planned', (ticks) => {
  const { share, players } = auditOf(play(newAuditor(), 0, ticks));
  expect(share).toEqual({ planned: 1 / 3, judged: 1 / 3 });
  expect(players.reduce((sum, player) => sum + player.share, 0)).toBeCloseTo(8, 9);
});

test('missed states lower the judged share, and a match within the budget is judged wholly', () => {
  const { share } = auditOf(play(play(newAuditor(), 0, 100), 200, 300));
  expect(share.planned).toBe(1 / 3);
  expect(share.judged).toBeGreaterThan(0.15);
  expect(share.judged).toBeLessThan(0.23);
  expect(auditOf(play(newAuditor({ auditBudget: PLAYERS }), 0, 70)).share).toEqual({ planned: 1, judged: 1 });
});

test('a block that is judged in a turn gives the same evidence as in a complete audit, and no tick gets many', () => {
  const measure = (budget) => {
    const monitor = new FrameMonitor(layout, released, { players: PLAYERS, budget });
    return Array.from({ length: 900 }, (_, tick) => {
      const blocks = monitor.storeFrame(frameAt(tick));
      const sums = released.measure(blocks);
      monitor.monitor.addBlocks(blocks, sums, tick);
      return blocks.map(({ track, from }, at) => [`${track.player} ${track.ticks[from]}`, sums[at]] as const);
    });
  };
  const complete = new Map(measure(undefined).flat());
  const inTurns = measure({ atATime: 8, schedule: newScheduleState(1), isSettled: nobody });
  expect(Math.max(...inTurns.map(({ length }) => length))).toBe(1);
  expect(inTurns.flat().length).toBeGreaterThan(80);
  expect(inTurns.flat()).toEqual(inTurns.flat().map(([key]) => [key, complete.get(key)]));
});

test('every cheat is flagged in their turn, and from then on judged more than the rest', () => {
  const audit = auditOf(play(newAuditor(), 0, 2400, { hasTurbo: (id) => id < 2 }));
  expect(flaggedIn(audit).sort()).toEqual(['0', '1']);
  for (const { share, flags } of audit.players.slice(0, 2))
    expect(share).toBeGreaterThanOrEqual(1 - flags[0].tick / 2400);
  expect(Math.min(...audit.players.map(({ share }) => share))).toBeGreaterThan(0);
});

test('a player who breaks a rule is judged in every turn', () => {
  const auditor = newAuditor();
  auditor.addViolations({ tick: 0, offences: [{ player: 5, rule: 'value', rows: 1 }] });
  auditor.addViolations({ tick: 60, offences: [{ player: 5, rule: 'value', rows: 1 }] });
  expect(auditOf(play(auditor, 0, 1200)).players[0]).toMatchObject({ player: '5', share: 1 });
});

test('evidence does not fade between turns', () => {
  const monitor = new FrameMonitor(layout, detector, { players: 1 });
  for (let tick = 0; tick < 120; tick++) monitor.addFrame(frameAt(tick, { players: 1 }));
  const { sums } = monitor.monitor.players.get('0');
  const before = Math.max(...sums);
  monitor.monitor.skipTo('0', 60_000);
  for (let tick = 60_000; tick < 60_060; tick++) monitor.addFrame(frameAt(tick, { players: 1 }));
  expect(Math.max(...sums)).toBeGreaterThan(before);
});

test('a patch makes the model stale, and suspects who fill their share do not', () => {
  const patched = auditOf(play(newAuditor(), 0, 1500, { isFast: () => true }));
  expect([patched.stale.map(({ signal }) => signal), flaggedIn(patched)]).toEqual([['speed'], []]);
  const cheated = auditOf(play(newAuditor(), 0, 2400, { isFast: (id) => id < 3 }));
  expect([cheated.stale, flaggedIn(cheated).sort()]).toEqual([[], ['0', '1', '2']]);
});

test('a player who has left the panel of two no longer votes on whether the model is stale', () => {
  const { stale } = auditOf(play(newAuditor(), 0, 3000, { isFast: () => true }));
  expect(stale).toMatchObject([{ signal: 'speed', players: 2 }]);
});

test('a checkpoint restores what a snapshot does, and a snapshot of version 1 still opens', () => {
  const made = { hasTurbo: (id) => id < 8 };
  const auditor = play(newAuditor(), 0, 600, made);
  auditor.addViolations({ tick: 600, offences: [{ player: 20, rule: 'flood', rows: 7 }] });
  const restore = (saved) => newAuditor({}, deserialize(serialize(saved)));
  expect(flaggedIn(auditor.audit())).not.toEqual([]);
  expect(restore(auditor.snapshot()).audit()).toEqual(auditor.audit());
  const packed = restore(auditor.checkpoint());
  const byPlayer = ({ players }) => players.toSorted((a, b) => a.player - b.player);
  expect(byPlayer(packed.audit())).toEqual(byPlayer(auditor.audit()));
  const scoresAfter = (restored) =>
    byPlayer(auditOf(play(restored, 600, 900, made))).map(({ score }) => score);
  expect(scoresAfter(packed)).toEqual(
    scoresAfter(restore(auditor.snapshot())).map((score) => expect.closeTo(score, 3)),
  );

  const { watch, entries } = play(newAuditor({ auditBudget: PLAYERS }), 0, 240, made).snapshot();
  for (const evidence of watch.dossiers.values()) delete evidence.score;
  const old = restore({ watch, entries }).audit();
  expect([old.share, flaggedIn(old).length]).toEqual([{ planned: 1, judged: 1 }, 8]);
});

test('tracks that are stored from frames hold the rows and give the neighbours that plain tracks do', () => {
  const { format } = released.filter;
  const check = (batchFrames, seed) => {
    const fast = new FrameTracks(format, { historyTicks: 450, batchFrames });
    const plain = new MatchTracks(format);
    for (let tick = 0; tick < 700; tick += noise(seed, tick) < 0.01 ? 20 : 1) {
      const frame = frameAt(tick, { players: 17 });
      const { inputs, actors } = frame;
      actors.columns.forEach(({ values }, at) => {
        const odd = [NaN, Infinity, 2, 0.5, 300][Math.floor(40 * noise(seed, tick, at))];
        if (odd !== undefined) values[tick % 17] = odd;
      });
      fast.add(frame);
      for (const id of inputs.ids) {
        const isReal = inputs.origins[id] === Origin.real;
        const cells = inputs.columns.map(({ values }) => (isReal ? values[id] : undefined));
        const state = actors.columns.map(({ values }) =>
          Number.isFinite(values[id]) ? values[id] : undefined,
        );
        plain.add(String(id), tick, [...cells, ...state], !isReal);
      }
    }
    fast.catchUp();
    const recentOf = ({ tracks }) =>
      tracks.map((track) => {
        const from = rowAt(track, 300);
        const cells = [...track.cells.subarray(from * format.width, track.length * format.width)];
        const texts = cells.map((cell, at) => track.categories[at % format.width]?.[cell] ?? cell);
        const neighbours = Array.from({ length: 50 }, (_, back) =>
          nearestOthers(format, { track, row: track.length - 1 - back, match: tracks }, 3).map(
            (other) => other.track.player,
          ),
        );
        return [texts, [...track.ticks.subarray(from, track.length)], neighbours].join();
      });
    expect(recentOf(fast)).toEqual(recentOf(plain));
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 20 }), fc.nat(), check), { seed: 1, numRuns: 3 });
});
