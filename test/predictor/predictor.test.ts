import { readFileSync } from 'node:fs';
import { loadTwin, Predictor } from '../../spg/predictor/index.js';
import { aif } from '../support/processes.js';
import { exportModel, MODEL, parseCsv, RECORDING, ROWS } from './support.js';

let bytes;
let twin;
beforeAll(async () => {
  bytes = readFileSync(await exportModel());
  twin = loadTwin(bytes);
});

function predictorWith(rows) {
  const predictor = new Predictor(twin);
  for (const row of rows) predictor.add(row.player, row.tick, row);
  return predictor;
}
const at = (x) => ({ state: { x, y: 0, z: 0 } });
const namesOf = (estimates) => estimates.map(({ player }) => player);

test('it gives what aif predict gives, for every row of a match', async () => {
  const args = ['predict', RECORDING, '--model', MODEL, '--ahead', '5,70', '--all', '--radius'];
  const lines = parseCsv((await aif(args)).stdout).filter(({ match }) => match === 'm001');
  expect(lines).toHaveLength(2 * ROWS.length);
  const predictor = new Predictor(twin);
  for (const now of new Set(ROWS.map(({ tick }) => tick))) {
    for (const row of ROWS.filter(({ tick }) => tick === now)) predictor.add(row.player, now, row);
    for (const { match, player, tick, ahead, ...printed } of lines.filter((line) => line.tick === now)) {
      const [estimate] = predictor.predict(tick + ahead, { players: [player], all: true });
      const { radius, inputs, state, position, gap } = estimate;
      const expected = Object.entries(printed).map(([name, value]) => [
        name,
        value === null ? null : expect.closeTo(value, 3),
      ]);
      expect({ radius, ...inputs, ...state }).toEqual(Object.fromEntries(expected));
      expect([gap, position]).toEqual([ahead, [state.x, state.y, state.z]]);
    }
  }
});

test('late and repeated rows change nothing, and a past tick is predicted from the rows up to it', () => {
  const rows = ROWS.filter(({ tick }) => tick <= 60);
  const late = rows.filter(({ tick }, index) => tick > 40 && tick < 55 && index % 2 === 0);
  const predictor = predictorWith(rows.filter((row) => !late.includes(row)));
  expect(new Set(late.map((row) => predictor.add(row.player, row.tick, row)))).toEqual(new Set([true]));
  expect(predictor.add(late[0].player, late[0].tick, at(1e6))).toBe(false);
  expect(predictor.predict(65)).toEqual(predictorWith(rows).predict(65));
  expect(predictor.predict(30)).toEqual(predictorWith(rows.filter(({ tick }) => tick <= 30)).predict(30));
});

test('it leaves out players who are unknown, removed or long silent, and keeps the type of an id', () => {
  const predictor = predictorWith([7, 'b', 'c'].map((player) => ({ player, tick: 0, ...at(1) })));
  predictor.remove('c');
  expect(namesOf(predictor.predict(1, { players: ['nobody', 'c', '7'] }))).toEqual([7]);
  expect(namesOf(predictor.predict(predictor.maxGapTicks))).toEqual([7, 'b']);
  expect(predictor.predict(predictor.maxGapTicks + 1)).toEqual([]);
  predictor.clear();
  predictor.add('b', -5, { inputs: { boost: true } });
  expect(predictor.predict(1)).toEqual([{ player: 'b', gap: 6, position: null, radius: null, method: null }]);
});

test('its memory is bounded, while players come and go and after a wild tick', () => {
  const predictor = new Predictor(twin);
  predictor.add('wild', 2 ** 50, at(0));
  for (let tick = 0; tick < 20_000; tick++) {
    predictor.add('stays', tick, at(tick));
    predictor.add(`visitor ${Math.floor(tick / 100)}`, tick, at(0));
  }
  const { tracks } = predictor.tracks;
  expect(tracks.length).toBeLessThan(10);
  expect(predictor.ids.size).toBe(tracks.length);
  expect(Math.max(...tracks.map(({ ticks }) => ticks.length))).toBeLessThan(3000);
});

test.each([
  [['a', 1.5, at(0)], 'tick: is 1.5. Give a whole number.'],
  [[undefined, 1, at(0)], 'player: is undefined.'],
  [['a', 1, { x: 1 }], 'the row has no "inputs" and no "state"'],
  [['a', 1, { state: { sped: 1 } }], 'state: the layout has no column "sped" here. Did you mean "speed"?'],
  [['a', 1, { state: { steer: 1 } }], 'state: "steer" belongs in "inputs".'],
  [['a', 1, { state: { x: '1' } }], 'state.x: is "1". Give a number'],
])('add(%j) is refused, and adds nothing', (args, message) => {
  const predictor = new Predictor(twin);
  expect(() => predictor.add(...args)).toThrow(message);
  expect(predictor.predict(2)).toEqual([]);
});

test('a file that is no twin is refused', () => {
  expect(() => loadTwin('twin.onnx')).toThrow('takes the bytes of a file');
  for (const other of [
    bytes.subarray(0, bytes.length >> 1),
    Buffer.from('<!doctype html>'),
    new ArrayBuffer(0),
  ])
    expect(() => loadTwin(other)).toThrow("the twin's file: is not an ONNX file, or is cut short.");
});
