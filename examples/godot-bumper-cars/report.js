// Scores the lost ticks that relay.gd prints, and formats the table.

const GAP_RANGES = [
  ['1', 1, 1],
  ['2-6', 2, 6],
  ['7-12', 7, 12],
  ['13-18', 13, 18],
  ['All', 1, Infinity],
];
const FIT_ROUNDS = 30;

const plus = (a, b, weight) => a.map((value, axis) => value + weight * b[axis]);
const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const distance = (a, b) => Math.hypot(...plus(a, b, -1));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Per tick, from the last three positions that arrived. */
function motionOf({ last, second, third }) {
  const step = plus(last, second, -1);
  return { step, acceleration: plus(step, plus(second, third, -1), -1) };
}

/**
 * The weights of the logged velocity and of the acceleration that give the least mean error on these ticks, by
 * iteratively reweighted least squares.
 */
function fitExtrapolation(ticks) {
  let predict = ({ last }) => last;
  for (let round = 0; round < FIT_ROUNDS; round++) {
    const sums = { vv: 1e-9, va: 0, aa: 1e-9, vd: 0, ad: 0 };
    for (const tick of ticks) {
      const terms = { v: tick.velocity, a: motionOf(tick).acceleration, d: plus(tick.truth, tick.last, -1) };
      const weight = 1 / Math.max(1e-3, distance(predict(tick), tick.truth));
      for (const pair of Object.keys(sums)) sums[pair] += weight * dot(terms[pair[0]], terms[pair[1]]);
    }
    const { vv, va, aa, vd, ad } = sums;
    const [velocity, acceleration] = [vd * aa - ad * va, ad * vv - vd * va].map(
      (x) => x / (vv * aa - va * va),
    );
    predict = (tick) =>
      plus(plus(tick.last, tick.velocity, velocity), motionOf(tick).acceleration, acceleration);
  }
  return predict;
}

function methodsFor(ticks) {
  const gaps = new Set(ticks.map(({ gap }) => gap));
  const fitted = new Map([...gaps].map((gap) => [gap, fitExtrapolation(ticks.filter((t) => t.gap === gap))]));
  return {
    twin: ({ twin }) => twin,
    linear: ({ linear }) => linear,
    quadratic(tick) {
      const { step, acceleration } = motionOf(tick);
      return plus(plus(tick.last, step, tick.gap), acceleration, (tick.gap * (tick.gap + 1)) / 2);
    },
    fitted: (tick) => fitted.get(tick.gap)(tick),
  };
}

/** Each method's mean error, and the share of stand-ins that came from the sidecar, by length of gap. */
export function score(ticks) {
  const methods = Object.entries(methodsFor(ticks));
  return GAP_RANGES.map(([gaps, from, to]) => {
    const some = ticks.filter(({ gap }) => gap >= from && gap <= to);
    const errorOf = (predict) => mean(some.map((tick) => distance(predict(tick), tick.truth)));
    return {
      gaps,
      lostTicks: some.length,
      sidecarShare: mean(some.map(({ source }) => Number(source === 'sidecar'))),
      meanError: Object.fromEntries(methods.map(([name, predict]) => [name, errorOf(predict)])),
    };
  });
}

export function formatScores(scores) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const table = [
    ['Ticks into gap', 'Lost ticks', 'Twin', 'Linear', 'Quadratic', 'Fitted', 'From sidecar'],
    ...scores.map(({ gaps, lostTicks, meanError, sidecarShare }) => [
      gaps,
      String(lostTicks),
      ...Object.values(meanError).map((error) => error.toFixed(2)),
      percent(sidecarShare),
    ]),
  ];
  const { twin, linear, ...others } = scores.at(-1).meanError;
  const best = Math.min(linear, ...Object.values(others));
  return [
    'Mean position error in pixels, on the same lost ticks. The players are bots.',
    '',
    ...table.map((row) => row.map((cell, at) => cell.padStart(Math.max(6, table[0][at].length))).join('  ')),
    '',
    'Linear, Quadratic and Fitted are dead reckoning. Fitted is tuned on these very ticks.',
    'Twin counts every stand-in, also those that were dead-reckoned because the sidecar was late.',
    `The twin has ${(twin / linear).toFixed(2)} of the error of linear dead reckoning, and ${(twin / best).toFixed(2)} of the best of the three.`,
  ].join('\n');
}
