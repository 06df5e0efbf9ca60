import { packagePath } from '../../aif/platform/paths.js';
import { createRandom } from '../../netcode/random.js';
import { distance } from '../../netcode/vectors.js';
import { openTwin } from '../../spg/evaluation/open-twin.js';
import { renderEvaluationText } from '../../spg/evaluation/report/text.js';
import { UnitIndex } from '../../spg/evaluation/statistics/units.js';
import { rateAtError } from '../../spg/evaluation/traffic/compare.js';
import { sampleRuns } from '../../spg/evaluation/traffic/sample.js';
import { simulate } from '../../spg/evaluation/traffic/simulate.js';
import { classicSender, tuneClassic, twinSender } from '../../spg/evaluation/traffic/tune.js';
import { TwinReceiver, TwinSender } from '../../spg/predictor/index.js';
import { folderWith } from '../support/files.js';
import { driveGame } from '../support/synthetic-games.js';
import { evaluated, offBy, recordingOf, track } from './support.js';

const total = (tallies, key) => tallies.reduce((sum, tally) => sum + tally[key], 0);

async function withSample(folder, use, maxRows = Infinity) {
  const opened = await openTwin(
    { recording: folder, model: packagePath('test/fixtures/released/v1/forecast'), backend: 'wasm' },
    () => {},
  );
  try {
    const rows = total(opened.recording.matches, 'rows');
    await use(
      await sampleRuns(opened.recording, opened.twin, {
        maxRows,
        rows,
        isMeasured: () => true,
        units: new UnitIndex('player'),
      }),
    );
  } finally {
    await opened.close();
  }
}

describe('the simulation', () => {
  const game = driveGame({ matches: 1, ticks: 400, seed: 3 });
  const named = (cells, part) =>
    Object.fromEntries(
      Object.keys(game.layout[part]).map((name) => [name, cells[game.columns.indexOf(name)]]),
    );

  test.each(['path', 'window'])(
    'counts the bytes and the errors of a real sender and receiver of the %s form',
    (form) =>
      withSample(game.write(folderWith()), (sample) => {
        const sender = new TwinSender(sample.twin, {
          threshold: 0.5,
          form,
          ...(form === 'path' && { knots: [2, 6, 15] }),
        });
        const events = [];
        for (const tick of new Set(game.rows.map((row) => row.tick))) {
          const rows = game.rows
            .filter((row) => row.tick === tick)
            .map(({ player, cells }) => ({
              player,
              inputs: named(cells, 'inputs'),
              state: named(cells, 'state'),
            }));
          events.push({ tick, packets: sender.offer(tick, rows), rows });
        }
        const errorOver = (isLost) => {
          const receiver = new TwinReceiver(sender.settings, sample.twin);
          let error = 0;
          for (const { tick, packets, rows } of events) {
            for (const { player, packet } of packets)
              if (!receiver.position(player, tick) || !isLost()) receiver.receive(player, packet, tick);
            for (const { player, state } of rows) {
              const position = [state.x, state.y, state.z];
              if (!position.includes(undefined)) error += distance(receiver.position(player, tick), position);
            }
          }
          return error;
        };
        const tallies = simulate(sample, twinSender(sample, sender.settings), 0.1);
        const lengths = events.flatMap(({ packets }) =>
          packets.map(({ packet }) => ({ bytes: packet.length })),
        );
        expect(total(tallies, 'packets')).toBe(lengths.length);
        expect(total(tallies, 'payloadBytes')).toBe(total(lengths, 'bytes'));
        expect(total(tallies, 'error')).toBeCloseTo(
          errorOver(() => false),
          3,
        );
        if (form === 'window') return;
        const random = createRandom(1);
        const draws = Array.from({ length: 600 }, () => ({ error: errorOver(() => random() < 0.1) }));
        expect(total(draws, 'error') / draws.length / total(tallies, 'errorWithLoss')).toBeCloseTo(1, 1);
      }),
  );

  test('takes no more rows than it may, from all over the recording', () =>
    withSample(
      driveGame({ matches: 12, ticks: 200, players: 1 }).write(folderWith()),
      ({ runs }) => {
        const rows = runs.flatMap((run) => run.rows).length;
        expect(rows).toBeGreaterThan(230);
        expect(rows).toBeLessThanOrEqual(320);
        expect(runs.length).toBeGreaterThanOrEqual(3);
      },
      320,
    ));

  test('tunes order 2 until it follows a parabola with little more than heartbeats', () => {
    const rows = Array.from({ length: 300 }, (_, tick) => ({
      match: 'm',
      player: 'p',
      tick,
      cells: [0, 0, (tick * tick) / 256, 0, 0, 0, 0, '1', 0],
    }));
    return withSample(game.write(folderWith(), rows), async (sample) => {
      const tuned = await tuneClassic(sample, [0.1, 0.1], []);
      const packets = (method) =>
        total(simulate(sample, classicSender(sample, tuned.get(method)[0])), 'packets');
      expect(packets('quadratic')).toBeLessThanOrEqual(13);
      expect(packets('linear')).toBeGreaterThan(2 * packets('quadratic'));
      expect(packets('hold')).toBeGreaterThan(250);
    });
  });
});

test('a curve is read between its points as a power law, without the points that others beat', () => {
  const curve = [
    [1, 80],
    [4, 40],
    [5, 70],
    [16, 20],
  ].map(([meanError, bytesPerSecond]) => ({ meanError, bytesPerSecond }));
  const at = (error) => rateAtError(curve, error, 'meanError', 'bytesPerSecond');
  for (const error of [0.25, 1, 2, 5, 16, 64]) expect(at(error)).toBeCloseTo(80 / Math.sqrt(error));
});

describe('the evaluation', () => {
  const waves = (far = 0) =>
    recordingOf(
      {},
      [1, 2, 3].flatMap((n) =>
        track('m', `p${n}`, 200, (tick) => [far + 9 * Math.sin(tick / (1 + n)), 9 * Math.cos(tick / 3)]),
      ),
    );
  const trafficOf = async (folder, guess, options = {}) =>
    (await evaluated(folder, { ahead: [1], trafficRows: 600, ...options }, guess)).traffic;

  test('finds a saving for a twin that knows the future, and none for one that is dead reckoning', async () => {
    const evaluation = await evaluated(
      waves(),
      { ahead: [1], trafficRows: 600 },
      offBy(() => [0, 0], 1e-9),
    );
    const { ratio, levels, sample } = evaluation.traffic;
    expect(sample).toEqual({ runs: 3, units: 3, rows: 600, seconds: 60 });
    expect(ratio.interval[1]).toBeLessThan(0.7);
    for (const {
      twin,
      classicBytesPerSecond,
      ratio: { value },
    } of levels) {
      expect(twin.bytesPerSecond).toBeCloseTo(twin.payloadBytesPerSecond + 28 * twin.packetsPerSecond);
      expect(value).toBeCloseTo(twin.bytesPerSecond / classicBytesPerSecond);
      expect(twin.meanError).toBeLessThan(twin.threshold);
      expect(twin.meanErrorWithLoss).toBeGreaterThan(twin.meanError);
    }
    expect(renderEvaluationText(evaluation).replaceAll('\n', ' ')).toMatch(
      `path updates take ${ratio.value.toFixed(2)} (`,
    );
    expect((await trafficOf(waves())).ratio.value).toBeGreaterThan(1);
  });

  test('gives a map that lies far from zero an origin, in settings of the form that was asked for', async () => {
    const { levels } = await trafficOf(waves(1e7), undefined, { trafficForm: 'window', trafficRows: 200 });
    expect(levels[0].settings).toMatchObject({ form: 'window', origin: [1e7, 0] });
  });

  test('has no figures if nobody moves, and finite ones if all move in straight lines', async () => {
    expect(
      await trafficOf(
        recordingOf(
          {},
          track('m', 'p', 50, () => [1, 2]),
        ),
      ),
    ).toBeNull();
    const traffic = await trafficOf(
      recordingOf(
        {},
        track('m', 'p', 50, (tick) => [tick, 0]),
      ),
    );
    expect(
      JSON.stringify(traffic.levels, (_, value) =>
        typeof value === 'number' && !Number.isFinite(value) ? 'bad' : value,
      ),
    ).not.toMatch('bad');
  });
});
