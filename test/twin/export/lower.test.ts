import fc from 'fast-check';
import { classicTerms } from '../../../spg/twin/classic/dead-reckoning.js';
import { Graph } from '../../../spg/twin/export/graph.js';
import { describeModel } from '../../../spg/twin/export/metadata.js';
import { SceneGraph } from '../../../spg/twin/export/scene-graph.js';
import { serialise } from '../../../spg/twin/export/serialise.js';
import { vectorise } from '../../../spg/twin/export/vectorise.js';
import { compile } from '../../../spg/twin/features/compile.js';
import { EgoScene } from '../../../spg/twin/features/ego-scene.js';
import { numericFeatures } from '../../../spg/twin/features/numbers.js';
import { tokenFeatures } from '../../../spg/twin/features/tokens.js';
import { MatchTracks } from '../../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../../spg/twin/history/row-format.js';
import { gapsForEach, writeScenes } from '../../../spg/twin/scenes.js';
import { SEEDED } from '../../support/files.js';
import { differences, inputsOf, openGraph } from './support.js';

const LAYOUT = {
  tickRate: 30,
  alive: 'health',
  inputs: { stick: { kind: 'analogue' }, jump: { kind: 'digital' } },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    heading: { kind: 'angle', period: 360, engine: 'physics' },
    speed: { kind: 'number', engine: 'physics' },
    action: { kind: 'category', engine: 'behaviour' },
    health: { kind: 'number', engine: 'rules' },
    team: { kind: 'category' },
  },
};
const VOCABULARIES = [[], [], [], [], [], [], ['run', 'stand'], [], ['red']];
const WINDOW_ROWS = 24;
const TUNING = {
  linear: { velocityTicks: 1 },
  quadratic: { velocityTicks: 2 },
  damped: { velocityTicks: 3 },
  velocity: {
    sources: [{ axis: 'x', column: 'speed', scale: 0.5, heading: { column: 'heading', projection: 'sin' } }],
  },
};

const mostly = (common, rare) => fc.oneof({ arbitrary: common, weight: 12 }, rare);
const orEmpty = (arbitrary) => mostly(arbitrary, fc.constant(undefined));
/** Eighths, so that 32 bits hold each position, and both forms have the same ties. */
const move = mostly(fc.integer({ min: -9, max: 9 }), fc.constantFrom(0, 0, 811, -1301)).map((n) => n / 8);
const step = fc.record({
  player: fc.constantFrom('a', 'a', 'a', 'b'),
  ticks: mostly(fc.constantFrom(1, 1, 2, 4), fc.constantFrom(16, 32, 256)),
  moves: fc.tuple(orEmpty(move), orEmpty(move)),
  // A stick in hundredths often moves by exactly the eighth of its range that one feature tests for.
  inputs: fc.tuple(orEmpty(fc.constantFrom(0.1, 0.35, 0.6, -0.15)), orEmpty(fc.constantFrom(0, 0, 1))),
  state: fc.tuple(
    orEmpty(fc.integer({ min: 0, max: 359 })),
    orEmpty(fc.integer({ min: 0, max: 40 })),
    orEmpty(mostly(fc.constant('run'), fc.constantFrom('stand', 'fly', 'swim'))),
    orEmpty(mostly(fc.constant(3), fc.constant(0))),
    fc.constantFrom('red', 'blue'),
  ),
});

function samplePointsOf(format, steps) {
  const match = new MatchTracks(format);
  const places = { a: [0, 0], b: [5, 5] };
  let tick = 0;
  for (const { player, ticks, moves, inputs, state } of steps) {
    const position = moves.map((each, axis) => (each === undefined ? each : (places[player][axis] += each)));
    match.add(player, (tick += ticks), [...inputs, ...position, ...state]);
  }
  return match.tracks.flatMap((track) =>
    Array.from({ length: track.length }, (_, row) => ({ track, row, match: match.tracks })),
  );
}

test.each([
  ['the world', { kind: 'world' }, 1, null],
  ['the last motion', { kind: 'motion', plane: [0, 1] }, 1, 20],
  ['a heading', { kind: 'heading', plane: [0, 1], column: 4, sign: -1, offset: 1 }, 4, 60],
])(
  'a graph gives every feature and classic term as compiled code does, in the frame of %s',
  async (...given) => {
    const [, frame, spacing, teleportSpeed] = given;
    const format = new RowFormat(LAYOUT, { spacing, teleportSpeed, vocabularies: VOCABULARIES });
    const view = {
      frame,
      mirror: { axis: 0, sided: [0, 6] },
      places: [{ axis: 1, centre: 3.01, spread: 7 }],
      ranges: [{ column: 5, min: 5, max: 15 }],
      farthestOther: 40,
      lags: format.timing.lags,
      hasOthers: true,
    };
    const ego = new EgoScene(format, view);
    const named = [
      ...numericFeatures(ego),
      ...[...tokenFeatures(ego)].map(({ name, index }) => [`the token ${name}`, index]),
      ...classicTerms(format, TUNING).flatMap(Object.entries),
    ];
    const numbers = [{ name: 'speed', mean: 0, spread: 1 }];
    const manifest = { features: { view, numbers, tables: [] }, windowRows: WINDOW_ROWS };
    const metadata = describeModel('', format, manifest);
    const graph = new Graph();
    const scene = new SceneGraph(graph, format, manifest, metadata);
    const values = named.map(([, expression]) => scene.valueOf(expression));
    graph.output('values', graph.concat(values, 1), ['players', named.length]);
    const vectorised = vectorise(graph);
    expect(vectorised.neededNodes().size).toBeLessThan(graph.neededNodes().size);
    const run = await openGraph(serialise(vectorised, 'test', {}));
    const compiled = compile(format, { values: named.map(([, expression]) => expression) });

    const agrees = async (steps) => {
      const points = samplePointsOf(format, steps);
      const scenes = writeScenes(format, points, {
        windowRows: WINDOW_ROWS,
        gaps: gapsForEach(points.length, [1]),
      });
      const { values: actual } = await run(inputsOf(format, scenes, metadata));
      const describe = (at) => `${named[at % named.length][0]}, scene ${Math.floor(at / named.length)}`;
      expect(differences(actual, compiled(scenes).values, 1e-3, describe)).toEqual([]);
    };
    const matches = fc.array(step, { minLength: 1, maxLength: 60, size: 'max' });
    await fc.assert(fc.asyncProperty(matches, agrees), { ...SEEDED, numRuns: 25, endOnFailure: true });
  },
);
