import fc from 'fast-check';
import {
  Converger,
  deadReckon,
  extrapolate,
  hermiteCorrection,
  lineCorrection,
  rewind,
  ThresholdSender,
  trustedLag,
} from '../../netcode/index.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';

test('dead reckoning of each order', () => {
  const updates = [
    [0, 100, 100],
    [15, 110, 90],
    [30, 130, 90],
    [40, 160, 50],
  ].map(([time, ...position]) => ({ time, position }));
  expect(deadReckon(updates, 45, 0)).toEqual([160, 50]);
  expect(deadReckon(updates, 45, 1)).toEqual([175, 30]);
  expect(deadReckon(updates, 45, 2)).toEqual([expect.closeTo(177 + 1 / 12, 9), 25]);
  expect(deadReckon(updates.slice(-2), 45, 2)).toEqual([175, 30]);
  expect(() => deadReckon([updates[0], updates[0]], 1, 1)).toThrow('no two at the same time');
});

test('the Hermite correction', () => {
  const at = (progress) =>
    hermiteCorrection(
      { position: [0, 1], velocity: [2, 3] },
      { position: [4, 2], velocity: [-1, 1] },
      progress,
    );
  expect([at(0), at(1 / 2), at(1)]).toEqual([
    [0, 1],
    [15 / 8, 18 / 8],
    [3, 3],
  ]);
  expect(at(7 / 8)).toEqual([expect.closeTo(2.9941, 4), expect.closeTo(2.8594, 4)]);
});

test('the line ends where the Hermite curve does', () => {
  const ends = [
    { position: [0, 1], velocity: [2, 3] },
    { position: [4, 2], velocity: [-1, 1] },
  ];
  expect([0.5, 1].map((progress) => lineCorrection(...ends, progress))).toEqual([
    [1.5, 2],
    [3, 3],
  ]);
});

describe('convergence', () => {
  /** Believed to be at 10 and moving on, it is found at rest at 0. */
  function corrected(method, snapDistance = Infinity) {
    const converger = new Converger({ method, duration: 100, snapDistance });
    converger.correct({ position: [10], velocity: [0.1] }, { position: [0], velocity: [0] }, 1000);
    return converger;
  }
  const path = (converger) => [1000, 1050, 1100, 2000].map((time) => converger.shown([0], time)[0]);

  test.each([
    ['snap', [0, 0, 0, 0]],
    ['line', [10, 5, 0, 0]],
    ['hermite', [10, 6.25, 0, 0]],
  ])('by %s', (method, expected) => expect(path(corrected(method))).toEqual(expected));

  test('shows a teleport at once', () => expect(path(corrected('hermite', 9))).toEqual([0, 0, 0, 0]));

  test('makes no jump when a second correction overtakes the first', () => {
    const converger = corrected('hermite');
    converger.correct({ position: [0], velocity: [0] }, { position: [-4], velocity: [0] }, 1050);
    expect([1050, 1150].map((time) => converger.shown([-4], time)[0])).toEqual([6.25, -4]);
  });
});

describe('the sending side', () => {
  const sendsOf = (options, at) => {
    const sender = new ThresholdSender(options);
    return range(100).filter((time) => sender.offer({ time, position: [at(time)] }));
  };

  test('sends nothing while the receiver can extrapolate the position', () => {
    expect(sendsOf({ order: 0, threshold: 25 }, (time) => time)).toEqual([0, 26, 52, 78]);
    expect(sendsOf({ order: 1, threshold: 25 }, (time) => time)).toEqual([0, 26]);
    expect(sendsOf({ order: 1, threshold: 1, heartbeat: 40 }, () => 0)).toEqual([0, 40, 80]);
  });

  test("keeps the receiver's error within the threshold, on any path", () => {
    const path = fc.array(fc.tuple(fc.integer({ min: -50, max: 50 }), fc.nat(50)), { minLength: 1 });
    const property = fc.property(path, fc.constantFrom(0, 1, 2), fc.nat(40), (points, order, threshold) => {
      const sender = new ThresholdSender({ order, threshold });
      let known;
      points.forEach((position, time) => {
        known = sender.offer({ time, position }) ?? known;
        const [x, y] = extrapolate(known, time);
        expect(Math.hypot(x - position[0], y - position[1])).toBeLessThanOrEqual(threshold + 1e-9);
      });
    });
    fc.assert(property, SEEDED);
  });
});

describe('lag compensation', () => {
  const history = (...positions) =>
    positions.map((x, time) => ({ time, position: x === undefined ? x : [x] }));

  test('believes a claim near its own estimate, and never goes past the window', () =>
    expect(
      [
        [150, 100],
        [400, 100],
        [1100, 1050],
        [NaN, 100],
      ].map(([claimed, measured]) => trustedLag(claimed, measured, { window: 1000, tolerance: 200 })),
    ).toEqual([150, 100, 1000, 100]));

  test('finds a target between two entries of its history, and no further back than that goes', () =>
    expect([0.5, -9, 9].map((time) => rewind(history(0, 4, 8), time))).toEqual([[2], [0], [8]]));

  test('stops at a death and at a teleport', () => {
    expect(rewind(history(0, undefined, 50, 54), 0)).toEqual([50]);
    expect(rewind(history(0, 4, 50, 54), 0, 10)).toEqual([50]);
    expect(rewind(history(0, 4, undefined), 0)).toBeUndefined();
  });
});
