import { describeTraining } from '../../spg/cli/train-summary.js';

function summary(heldOutRows) {
  const models = { 'pe-ai': { learnedError: 0.4, classicError: 1 } };
  const gaps = [{ from: 1, ahead: 1, method: 'dampedVelocity' }];
  const velocity = [{ axis: 'x', column: 'vx', scale: 1 }];
  const forecast = {
    heldOut: 'ends',
    heldOutRows,
    heldOutSeconds: heldOutRows / 60,
    velocity,
    models,
    gaps,
    columns: [],
  };
  return describeTraining({
    model: 'model',
    version: 'a',
    backend: 'wasm',
    seconds: 1,
    samples: 256,
    forecast,
  });
}

test("training's summary quotes the twin against the best dead reckoning, and names a logged velocity", () => {
  expect(summary(3600)).toMatch(
    /0\.40 of the error of the best dead reckoning\n.*vx for x\n.*damped velocity at a gap of 1/,
  );
});

test("training's summary quotes no ratio from a few seconds of play", () => {
  expect(summary(300)).toMatch(/too little play to tell/);
  expect(summary(300)).not.toMatch(/of the error/);
});
