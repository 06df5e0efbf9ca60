import { SMOOTH_AIMBOT, SNAP_AIMBOT } from '../../bench/shooter/aimbot.js';
import { playShooter } from '../../bench/shooter/recording.js';
import { createRandom } from '../../netcode/random.js';
import { calibrateView } from '../../spg/anticheat/aim/view-calibration.js';
import { findViewGeometry, wrapDegrees } from '../../spg/anticheat/aim/view-geometry.js';
import { viewSources } from '../../spg/anticheat/aim/view-signals.js';
import { EvidenceFilter } from '../../spg/anticheat/evidence-filter.js';
import { recordedCheat } from '../../spg/anticheat/simulated-cheats/recorded.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { copyTrack, rowAt } from '../../spg/twin/history/track.js';

function filterOf(layout) {
  const { columns } = new RowFormat(layout);
  const format = new RowFormat(layout, { spacing: 1, teleportSpeed: 2, vocabularies: columns.map(() => []) });
  return new EvidenceFilter(format, { longestStep: 1, needsInput: false, resolutions: columns.map(() => 0) });
}

/** A list of blocks for each player. */
function blocksOf(filter, recorded) {
  const match = new MatchTracks(filter.format).addAll(recorded).tracks;
  return match.map((track) => [...filter.blocksOf({ track, match, from: 0, to: track.length })]);
}

function changeColumn(match, column, change) {
  const players = match.players.map((rows) => ({
    ...rows,
    columns: rows.columns.with(column, change(rows)),
  }));
  return { ...match, players };
}

/** The mean of each signal over some blocks, by name. */
function sharesOf(source, blocks) {
  const sums = source.signals.map(() => [0, 0]);
  for (const block of blocks)
    source.measure(block, (signal, value, weight) => {
      sums[signal][0] += value * weight;
      sums[signal][1] += weight;
    });
  return Object.fromEntries(source.signals.map(({ name }, at) => [name, sums[at][0] / sums[at][1] || 0]));
}

describe('the geometry of the view', () => {
  const geometryOf = (layout, match) => {
    const filter = filterOf(layout);
    const { yaw, ground, conventions } = findViewGeometry(filter, blocksOf(filter, match).flat());
    const names = [yaw, ...ground].map((at) => filter.format.columns[at].name);
    return { names: names.join(), conventions };
  };
  const small = { matches: 1, seconds: 60, tickRate: 20 };

  test.each([
    [{ up: 'z', pitch: 'wrapped', yawZero: 90 }, 'yaw,x,y', { zero: 90, sense: 1 }],
    [{ up: 'y', angles: 'radians', yawZero: 270, yawSense: -1 }, 'yaw,x,z', { zero: 270, sense: -1 }],
    [{ up: 'none', pitch: 'none', controls: 'none', yawSense: -1 }, 'yaw,x,y', { zero: 0, sense: -1 }],
  ])('is found from where players aim, in %j', (options, names, convention) => {
    const { layout, matches } = playShooter({ ...small, ...options });
    expect(geometryOf(layout, matches[0])).toEqual({ names, conventions: [convention] });
  });

  test('keeps every usual convention if nobody aims', () => {
    const { layout, matches } = playShooter({ ...small, controls: 'none' });
    const random = createRandom(1);
    const aimless = changeColumn(matches[0], 3, ({ ticks }) => ticks.map(() => 360 * random()));
    expect(geometryOf(layout, aimless).conventions).toHaveLength(8);
  });
});

describe('the signals on simulated people', () => {
  const { layout, matches } = playShooter({ matches: 1, players: 8, seconds: 60 });
  const filter = filterOf(layout);
  const yaw = filter.format.columns.findIndex(({ name }) => name === 'yaw');
  const calibrated = (blocks) =>
    viewSources(filter, JSON.parse(JSON.stringify(calibrateView(filter, blocks))))[0];
  const source = calibrated(blocksOf(filter, matches[0]).flat());
  const aimbots = [
    SNAP_AIMBOT,
    { ...SNAP_AIMBOT, isSilent: true, isYawOnly: true },
    { ...SMOOTH_AIMBOT, smoothTicks: 4 },
  ];
  const cheats = aimbots.map((aimbot) => ({ label: 'aimbot', aimbot }));
  const [cheated] = playShooter({ seed: 2, matches: 1, seconds: 60, cheats }).matches;
  const [snap, silent, smooth] = blocksOf(filter, cheated);
  const [best] = playShooter({ seed: 3, matches: 1, players: 4, seconds: 60, skill: [1, 1] }).matches;
  // Skill moves accuracy, which has a wide spread for that reason.
  const highestOf = (blocks) =>
    Math.max(
      ...Object.entries(sharesOf(source, blocks)).map(([name, share]) => (/accuracy/.test(name) ? 0 : share)),
    );

  test('stay near 0 for the best players, even if their view is sent only every fourth tick', () => {
    const slow = changeColumn(best, yaw, ({ columns }) =>
      columns[yaw].map((_, row, all) => all[row - (row % 4)]),
    );
    for (const match of [best, slow]) expect(highestOf(blocksOf(filter, match).flat())).toBeLessThan(0.06);
  });

  test.each([0.2, 0.5, 1])(
    'stay near 0 if the view freezes for up to %d s, and then catches up',
    (seconds) => {
      const random = createRandom(1);
      const frozen = changeColumn(best, yaw, ({ columns }) => {
        let shown = 0;
        let until = 0;
        return columns[yaw].map((value, row) => {
          if (row < until) return shown;
          until = row + (1 - random() / 2) * seconds * layout.tickRate;
          return (shown = value);
        });
      });
      expect(highestOf(blocksOf(filter, frozen).flat())).toBeLessThan(0.06);
    },
  );

  test('stay near 0 if rows are lost', () => {
    const isKept = (_, row) => row % 40 < 25;
    const players = best.players.map((rows) => ({
      ...rows,
      ticks: rows.ticks.filter(isKept),
      columns: rows.columns.map((values) => values.filter(isKept)),
    }));
    expect(highestOf(blocksOf(filter, { ...best, players }).flat())).toBeLessThan(0.06);
  });

  test('take no respawn that faces a player for a snap', () => {
    const [x, z] = ['x', 'z'].map((axis) => filter.format.columns.findIndex(({ name }) => name === axis));
    const snapShare = (distance) => {
      const [own, other] = best.players.map((rows) => ({ ...rows, columns: [...rows.columns] }));
      const lifeAt = (row) => Math.floor(row / layout.tickRate);
      own.columns[x] = own.columns[x].map((value, row) => value + distance * (lifeAt(row) % 2));
      own.columns[yaw] = own.columns[yaw].map((_, row) => {
        const start = lifeAt(row) * layout.tickRate;
        const [dx, dz] = [x, z].map((axis) => other.columns[axis][start] - own.columns[axis][start]);
        return (Math.atan2(dz, dx) * 180) / Math.PI + (row - start) / 100;
      });
      return sharesOf(source, blocksOf(filter, { ...best, players: [own, other] })[0])['view snap'];
    };
    expect(snapShare(0)).toBeGreaterThan(0.3);
    expect(snapShare(10)).toBe(0);
  });

  test('show an aimbot that pulls only in the first rows of a press', () => {
    const [x, z, fire] = ['x', 'z', 'fire'].map((column) =>
      filter.format.columns.findIndex(({ name }) => name === column),
    );
    const [own, other] = best.players;
    const pulled = own.columns[yaw].slice();
    for (let row = 6; row < pulled.length; row++) {
      if (!own.columns[fire][row] || own.columns[fire][row - 6]) continue;
      const [dx, dz] = [x, z].map((axis) => other.columns[axis][row] - own.columns[axis][row]);
      pulled[row] =
        pulled[row - 1] + 0.4 * wrapDegrees((Math.atan2(dz, dx) * 180) / Math.PI - pulled[row - 1]);
    }
    const players = [{ ...own, columns: own.columns.with(yaw, pulled) }, other];
    const shares = sharesOf(source, blocksOf(filter, { ...best, players })[0]);
    expect(shares['view tracking at fire']).toBeGreaterThan(0.5);
  });

  test('show snaps and pulls inside the game', () => {
    for (const shares of [snap, silent].map((blocks) => sharesOf(source, blocks))) {
      expect(shares['view snap']).toBeGreaterThan(0.1);
      expect(shares['view centring at fire']).toBeGreaterThan(0.8);
    }
    expect(sharesOf(source, smooth)['view pull']).toBeGreaterThan(0.15);
  });

  test('show the tracking and the reactions of a smoothed aimbot on a recording', () => {
    const rows = recordedCheat(
      layout,
      'smooth-aimbot',
      10,
      createRandom(1),
    )(matches[0].players[0], matches[0]);
    const shares = sharesOf(
      source,
      blocksOf(filter, { ...matches[0], players: matches[0].players.with(0, rows) })[0],
    );
    expect(shares['view tracking']).toBeGreaterThan(0.4);
    expect(shares['view reaction']).toBeGreaterThan(0.4);
  });

  test('show a jump at the shot with no other player in the match', () => {
    const alone = (rows) => blocksOf(filter, { ...cheated, players: [rows] })[0];
    const lonely = calibrated(matches[0].players.flatMap(alone));
    const shares = [0, 5].map((at) => sharesOf(lonely, alone(cheated.players[at]))['view jump at fire']);
    expect(shares[0]).toBeGreaterThan(0.2);
    expect(shares[1]).toBe(0);
  });

  test('are left out where honest players are aimed by the game', () => {
    const names = calibrated([snap, silent].flat()).signals.map(({ name }) => name);
    expect(names).toContain('view reaction');
    expect(names).not.toContain('view centring at fire');
  });

  test("are the same with a live match's history, before the others' last rows have come", () => {
    const { format } = filter;
    const live = ({ track, match, from, to }) => {
      const oldest = Math.max(0, track.ticks[from] - format.timing.lookBack);
      const cut = (each, lastTick) =>
        copyTrack(format, { ...each, length: rowAt(each, lastTick) + 1 }, rowAt(each, oldest), 400);
      const tracks = match.map((each) => cut(each, track.ticks[to - 1] - Number(each !== track)));
      const own = tracks[match.indexOf(track)];
      return filter.blockOf({ track: own, match: tracks, from: own.length - (to - from), to: own.length });
    };
    for (const blocks of [silent, smooth])
      expect(sharesOf(source, blocks.map(live))).toEqual(sharesOf(source, blocks));
  });

  test("trace a snap's speed beyond the honest range", () => {
    const signal = source.signals.findIndex(({ name }) => name === 'view snap');
    const { values, high } = source.trace(
      blocksOf(
        filter,
        changeColumn(cheated, yaw, ({ ticks }) => ticks.map((tick) => (tick < 10 ? 350 : 40))),
      )[0][0],
      signal,
    );
    expect(values.slice(9, 12)).toEqual([0, 3000, 0]);
    expect([values.length, high[10] < 3000]).toEqual([60, true]);
  });
});
