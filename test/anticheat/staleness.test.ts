// When the players depart from the model together, on made scores.
import { Lobby } from '../../spg/anticheat/staleness/lobby.js';
import { RecentMatches } from '../../spg/anticheat/staleness/recent-matches.js';
import { findStaleSignals, isCertainlyStale } from '../../spg/anticheat/staleness/stale-signals.js';
import { range } from '../support/workflows.js';

const SIGNALS = [
  { name: 'speed', asks: 'game' },
  { name: 'timing', asks: 'game' },
  { name: 'turbo', asks: 'person' },
  { name: 'clock', asks: 'person', isAdvisory: true },
];

const VOTERS = [];

/** Each player is the z-scores of some signals, and the weight of their evidence. */
function lobbyOf(players, signals = SIGNALS, lobby = new Lobby()) {
  players.forEach(({ weight = 30, ...zScores }, at) =>
    lobby.update(
      (VOTERS[at] ??= {}),
      signals.map((signal) => ({
        signal,
        baseline: { limits: { high: 4, low: 4 } },
        weight,
        score: Math.abs(zScores[signal.name] ?? 0) / 4,
        z: zScores[signal.name] ?? 0,
      })),
    ),
  );
  return lobby;
}

const [FAST, SLOW, HONEST, TURBO] = [{ speed: 6 }, { speed: -6 }, {}, { turbo: 9 }];
const many = (count, item) => range(count).map(() => item);

test.each([
  ['everyone in two matches', many(2, [FAST, FAST]), 'speed, certainly'],
  ['everyone in four matches of one', many(4, [FAST]), 'speed, certainly'],
  ['everyone in the only match', [many(8, FAST)], 'speed'],
  ['everyone who has moved', many(2, [FAST, FAST, { weight: 0 }, { weight: 0.2 }]), 'speed, certainly'],
  [
    'everyone, and some on another signal',
    many(3, [FAST, { ...FAST, timing: 1.5 }]),
    'speed timing, certainly',
  ],
  ["everyone's input in several matches", many(2, [TURBO, TURBO]), 'turbo, certainly'],
  ['half of each match', many(10, [FAST, HONEST]), ''],
  ['everyone, in opposite ways', many(10, [FAST, SLOW]), ''],
  ['a large lobby among small honest ones', [many(60, FAST), ...many(2, [HONEST, HONEST])], ''],
  ['one lobby of two', [many(4, FAST), many(4, HONEST)], ''],
  ['three suspects who play alone', many(3, [FAST]), ''],
  ["everyone's input in the only match", [many(8, TURBO)], ''],
  ['everyone on a signal that never flags', many(4, many(2, { clock: 9 })), ''],
])('what is stale when %s departs', (_, matches, expected) => {
  const stale = findStaleSignals(matches.map((players) => lobbyOf(players)));
  const names = stale.map(({ signal }) => signal).join(' ');
  expect(isCertainlyStale(stale) ? `${names}, certainly` : names).toBe(expected);
});

test.each([
  ['near a flag still counts', FAST, ['speed']],
  ['far from a flag is forgotten', { speed: 2.5 }, []],
])('at the end of a match, an early departure that was %s', (_, early, expected) => {
  const lobbies = range(2).map(() => lobbyOf([HONEST, HONEST], SIGNALS, lobbyOf([early, early])));
  expect(findStaleSignals(lobbies).map(({ signal }) => signal)).toEqual(expected);
});

test("a changed game also silences the networks' signals about it, on both sides", () => {
  const predicted = ['game', 'person'].map((asks) => ({ name: `of the ${asks}`, asks, isPredicted: true }));
  const staleWith = (player) =>
    findStaleSignals(many(2, lobbyOf([player, player], [...SIGNALS, ...predicted]))).map(
      ({ signal }) => signal,
    );
  expect([staleWith(FAST), staleWith(TURBO)]).toEqual([['speed', 'of the game', 'of the game'], ['turbo']]);
});

test('live play notices a patch after any number of honest matches, says so once, and notices its end', () => {
  const recent = new RecentMatches();
  const noticesOf = (count, players) =>
    range(count).flatMap((at) => {
      recent.update(lobbyOf(players));
      const notice = recent.takeNotice();
      return notice ? [[at + 1, notice]] : [];
    });
  expect(noticesOf(500, [HONEST, HONEST])).toEqual([]);
  expect(noticesOf(50, [FAST, FAST])).toEqual([
    [9, expect.stringMatching('is stale: 18 players in 9 matches')],
  ]);
  expect(noticesOf(50, [HONEST, HONEST])).toEqual([[6, expect.stringMatching('fits most players again')]]);
});
