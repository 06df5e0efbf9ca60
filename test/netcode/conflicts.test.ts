// Three players with 50 health, on links that take two steps each way.
import { ClientPrediction, LocalLag } from '../../netcode/index.js';
import { range } from '../support/workflows.js';

const START = { p1: 50, p2: 50, p3: 50 };
const ACTIONS = [
  ['p2', 'p1', -60],
  ['p1', 'p2', -30],
  ['p1', 'p1', 80],
  ['p2', 'p2', 60],
  ['p2', 'p3', -30],
  ['p3', 'p2', -50],
  ['p2', 'p3', -30],
].map(([by, on, change], at) => ({ by, on, change, sentAt: at + 1 }));

const apply = (health, { by, on, change }) =>
  health[by] > 0 && health[on] > 0
    ? { ...health, [on]: Math.max(0, Math.min(100, health[on] + change)) }
    : health;
const serverAt = (step) => ACTIONS.filter(({ sentAt }) => sentAt + 2 <= step).reduce(apply, START);

/** What a client shows at each step. */
function shownBy(player) {
  const client = new ClientPrediction(START, apply);
  return range(13).map((step) => {
    client.reconcile(serverAt(step - 2), step - 4);
    const own = ACTIONS.find(({ by, sentAt }) => by === player && sentAt === step);
    if (own) client.act(own, step);
    return client.state;
  });
}

test("the server's sequence", () => {
  expect(range(7, 3).map((step) => Object.values(serverAt(step)))).toEqual([
    [0, 50, 50],
    [0, 50, 50],
    [0, 50, 50],
    [0, 100, 50],
    [0, 100, 20],
    [0, 50, 20],
    [0, 50, 0],
  ]);
});

describe('with client-side prediction and reconciliation', () => {
  const [p1, p2, p3] = Object.keys(START).map(shownBy);

  test('every client ends as the server does', () =>
    expect([p1, p2, p3].map((steps) => steps.at(-1))).toEqual(Array(3).fill({ p1: 0, p2: 50, p3: 0 })));

  test('p1 attacks and heals, and both are undone', () =>
    expect([p1[2].p2, p1[3].p1, p1[4], p1[5]]).toEqual([
      20,
      100,
      { p1: 100, p2: 20, p3: 50 },
      { p1: 0, p2: 50, p3: 50 },
    ]));

  test('p2 is hit by a player whom it has seen die', () =>
    expect([p2[6].p3, p2[7].p3, p2[9].p2, p2[10].p2]).toEqual([20, 0, 100, 50]));

  test("p3's attack is applied again over the server's state", () =>
    expect([p3[6].p2, p3[7].p2, p3[8].p2]).toEqual([0, 0, 50]));

  test('an out-of-date state is ignored, and numbers must rise', () => {
    const client = new ClientPrediction(0, (sum, more) => sum + more);
    expect([1, 10, 100].map((action) => client.act(action))).toEqual([0, 1, 2]);
    client.reconcile(1011, 1);
    client.reconcile(1, 0);
    expect(client.state).toBe(1111);
    expect(() => client.act(1, 2)).toThrow('action 2 cannot follow action 2');
  });
});

describe('with a local lag of four steps', () => {
  test.each(Object.keys(START))("%s sees just the server's sequence", (player) => {
    const peer = new LocalLag(START, apply, 4);
    const shown = range(13).map((step) => {
      for (const action of ACTIONS.filter(({ by, sentAt }) => sentAt + (by === player ? 0 : 2) === step))
        expect(peer.add({ time: action.sentAt, peer: Number(action.by[1]), action })).toBe(true);
      return peer.advance(step);
    });
    expect(shown).toEqual(range(13).map((step) => serverAt(step - 2)));
  });

  test('ties go by peer, a copy counts once, and one that is too late is refused', () => {
    const peer = new LocalLag('', (text, letter) => text + letter, 4);
    for (const [id, action] of [...'bab'].map((letter) => [letter.charCodeAt(0), letter]))
      peer.add({ time: 1, peer: id, action });
    expect([peer.advance(4), peer.advance(5), peer.add({ time: 1, peer: 0, action: 'c' })]).toEqual([
      '',
      'ab',
      false,
    ]);
  });
});
