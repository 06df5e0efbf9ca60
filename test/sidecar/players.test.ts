// Ids, late rows and large numbers, as a server sees them in its replies.
import { deserialize, serialize } from 'node:v8';
import { range } from '../support/workflows.js';
import { LAYOUT, newHandler, row, tick } from './support.js';

const positionsOf = ({ predictions }) => predictions.map(({ player, gap, state }) => [player, gap, state.x]);

/** "a" moves 2 a tick with the stick held, up to tick 10. */
function running(options) {
  const created = newHandler(options);
  created.batch(range(11).map((at) => tick('m', at, [row('a', 2 * at, { inputs: { stick: 1 } })])));
  return created;
}

describe.each(['slots', 'accounts'])('with %s, whoever has a row under the id of one who left', (ids) => {
  const left = { left: ['a'] };
  const back = [row('a', 500)];

  test.each([
    ['later', [tick('m', 11, [], left), tick('m', 12, back)]],
    ['in the same tick', [tick('m', 12, [], left), tick('m', 12, back)]],
    ['in the same request', [tick('m', 12, back, left)]],
    ['after a last row', [tick('m', 11, [row('a', 22)], left), tick('m', 12, back)]],
    [
      'and the departure is reported twice',
      [tick('m', 11, [], left), tick('m', 12, back), tick('m', 11, [], left)],
    ],
    [
      'and a row of the departed player comes late',
      [tick('m', 12, [], left), tick('m', 11, [row('a', 22)]), tick('m', 12, back)],
    ],
  ])('has no motion or input of theirs: %s', (_, requests) => {
    const { batch, ask } = running({ ids });
    batch(requests);
    expect(ask(tick('m', 15)).predictions).toMatchObject([
      { gap: 3, inputs: { stick: null }, state: { x: 500 } },
    ]);
  });

  test('is not the departed player, whose last row and departure came together and twice', () => {
    const last = tick('m', 11, [row('a', 22)], left);
    const { replies } = running({ ids }).batch([last, last, tick('m', 12)]);
    expect([replies[1].ignored, replies[2].predictions]).toEqual([[0], []]);
  });
});

test('7 and "7" are one player, who is named as the server last named them', () => {
  const { ask } = newHandler();
  ask(tick('m', 1, [row('7', 1), row(Number.MAX_SAFE_INTEGER, 0)]));
  ask(tick('m', 2, [row(7, 2)], { left: [String(Number.MAX_SAFE_INTEGER)] }));
  expect(positionsOf(ask(tick('m', 3)))).toEqual([[7, 1, 3]]);
  const reply = ask(tick('m', 3, [], { want: ['7', 8] }));
  expect([positionsOf(reply), reply.unknown]).toEqual([[['7', 1, 3]], [8]]);
  expect(ask(tick('m', 4, [], { left: [7] })).predictions).toEqual([]);
});

describe('a late request', () => {
  test('is answered for its own tick, and its rows fill the gap that it left', () => {
    const { batch, ask } = newHandler();
    batch([448, 449].map((at) => tick('m', at, [row('a', at), row('b', 2 * at)])));
    ask(tick('m', 451, [row('a', 451), row('b', 902)]));
    const late = ask(tick('m', 450, [row('a', 449)]));
    expect([late.isNew, late.ignored, positionsOf(late)]).toEqual([undefined, undefined, [['b', 1, 900]]]);
    expect(positionsOf(ask(tick('m', 452)))[0]).toEqual(['a', 1, 453]);
  });

  test('does not change the answer to one before it in the same batch', () => {
    const { replies } = running().batch([
      tick('m', 13, [row('a', 26)]),
      tick('m', 14),
      tick('m', 12, [row('a', 21)]),
    ]);
    expect(positionsOf(replies[1])).toEqual([['a', 1, 28]]);
  });
});

test('an outlying tick is answered from its own rows, and leaves the match as it was', () => {
  const { ask } = running();
  const outlier = ask(tick('m', 1e12, [row('a', 7)], { want: ['a'], ahead: 1 }));
  expect([outlier.isHeld, positionsOf(outlier)]).toEqual([true, [['a', 1, 7]]]);
  expect(positionsOf(ask(tick('m', 11)))).toEqual([['a', 1, 22]]);
});

test.each([2 ** 16, 2 ** 32])("across a wrap at %d, replies have the server's own ticks", (modulus) => {
  const { ask } = newHandler();
  ask(tick('m', modulus - 2, [row('a', 1)]));
  const reply = ask(tick('m', 1, [row('a', 2, { tick: modulus - 1 })], { ahead: 1 }));
  expect([reply.isNew, reply.tick, reply.predictions[0]]).toMatchObject([
    undefined,
    1,
    { tick: 2, gap: 3, state: { x: 5 } },
  ]);
});

test('positions, clocks and counters keep their digits, through a snapshot too', () => {
  const numbers = { clock: { kind: 'number' }, score: { kind: 'number', engine: 'rules' } };
  const layout = { ...LAYOUT, state: { ...LAYOUT.state, ...numbers } };
  const first = newHandler({ layout });
  const second = newHandler({ layout });
  const start = 1e14;
  const state = { y: -1234567.125, clock: 1767225600.016, score: 2 ** 24 + 1 };
  first.batch(
    [1, 2].map((at) => tick('m', start + at, [{ player: 'a', state: { ...state, x: 30e6 + at / 100 } }])),
  );
  second.handler.restore(deserialize(serialize(first.handler.snapshot())));
  for (const { ask } of [first, second]) {
    expect(ask(tick('m', start + 5)).predictions).toMatchObject([
      { tick: start + 5, state: { ...state, x: expect.closeTo(30_000_000.05, 6) } },
    ]);
  }
});

test('with no model, a player who respawns at 90 and falls silent stays there', () => {
  const { batch, ask } = newHandler();
  batch(range(41).map((at) => tick('m', at, [row('a', at < 40 ? at / 4 : 90)])));
  expect(ask(tick('m', 46)).predictions[0].state.x).toBeCloseTo(90, 0);
});
