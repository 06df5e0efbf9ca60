import { join } from 'node:path';
import { connect } from '@nats-io/transport-node';
import Papa from 'papaparse';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { driveGame } from '../support/synthetic-games.js';
import { describeWithBroker } from '../support/workflows.js';
import {
  closedAfterTest,
  dial,
  newBroker,
  readReply,
  requestsOf,
  row,
  startSidecar,
  textOf,
  tick,
} from './support.js';

describeWithBroker('with a process for each AIM', () => {
  test('a killed forecaster comes back with its matches, and records each row once', async () => {
    const record = folderWith();
    const { url, run, pidOf } = await startSidecar({ record }, { bus: 'nats' });
    const { ask } = await dial(url);
    // Enough batches for a checkpoint, and some after it.
    for (let at = 1; at <= 600; at++)
      await ask(tick('m', at, at <= 400 ? [row('a', at), row('b', at)] : [row('b', at)]));
    process.kill(pidOf('Forecaster'), 'SIGKILL');
    const reply = await ask(tick('m', 601, [row('b', 601)]));
    expect([reply.isNew, reply.predictions]).toMatchObject([
      undefined,
      [{ player: 'a', gap: 201, state: { x: 601 } }],
    ]);
    const { aims, outputs } = await run.stop();
    expect([aims.map(({ restarts }) => restarts), outputs.Summary]).toMatchObject([
      [0, 1, 1, 1, 1, 1, 1, 0],
      { ticks: 601, rows: 1001 },
    ]);
    const warnings = [];
    const recording = await openRecording(record, { onWarning: (warning) => warnings.push(warning) });
    await recording.close();
    expect([recording.matches, warnings]).toMatchObject([[{ name: 'm', rows: 1001 }], []]);
  });

  test('it records, a model is trained on that and swapped in, and its live answers are those of aif predict', async () => {
    const game = driveGame({ matches: 4, ticks: 600 });
    const record = folderWith();
    const model = join(folderWith(), 'model');
    const broker = await newBroker();
    const fresh = driveGame({ matches: 2, ticks: 800, seed: 2 });
    const layout = fresh.write(folderWith());

    const recorder = await startSidecar({ layout, record });
    await Promise.all(
      requestsOf(game)
        .map((request) => ({ ...request, want: [] }))
        .map((await dial(recorder.url)).ask),
    );
    await recorder.run.stop();
    expect(
      await aif(['train', record, '--model', model, '--minutes', '60', '--samples', '12000']),
    ).toMatchObject({ status: 0 });
    const { stdout } = await aif(['predict', layout, '--model', model, '--ahead', '1,2,3,12']);
    const lines = Papa.parse(stdout.trim(), { header: true }).data;
    const offline = new Map(
      lines.map(({ match, player, tick, ahead, x, y, z }) => [
        `${match} ${player} ${tick} ${ahead}`,
        [x, y, z],
      ]),
    );

    const { url, run } = await startSidecar({ layout, nats: broker.url }, { bus: 'nats' });
    const nats = await connect({ servers: broker.url, reconnect: false });
    closedAfterTest(() => nats.close());
    const overNats = async (request) =>
      readReply((await nats.request('aif.sidecar', textOf(request), { timeout: 120_000 })).string());
    const { ask: overWebSocket } = await dial(url);
    // Even ticks ask for the players who are missing. Odd ones ask for all who have a row, twelve ticks
    // ahead.
    const requests = requestsOf(fresh).map((request) =>
      request.tick % 2 === 0
        ? request
        : { ...request, ahead: 12, want: request.players.map(({ player }) => player) },
    );
    const send = (some) =>
      Promise.all(
        some.flatMap((request) => [
          overWebSocket(request),
          overNats({ ...request, match: `${request.match}/nats` }),
        ]),
      );

    const early = await send(requests.filter(({ tick }) => tick < 100));
    expect(new Set(early.flatMap(({ predictions }) => predictions.map(({ radius }) => radius)))).toEqual(
      new Set([null]),
    );
    await run.swap({ set: { model } });
    const replies = await send(requests.filter(({ tick }) => tick >= 100));
    expect(replies.filter(({ isNew, type }) => isNew || type !== 'predictions')).toEqual([]);

    const compared = replies
      .flatMap(({ match, predictions }) => predictions.map((each) => ({ ...each, match })))
      .map((each) => ({
        ...each,
        expected: offline.get(
          `${each.match.split('/')[0]} ${each.player} ${each.tick - each.gap} ${each.gap}`,
        ),
      }))
      .filter(({ expected }) => expected);
    const singles = (values) =>
      values.map((value) => (value === '' || value === null ? null : Math.fround(value))).join();
    expect(
      compared
        .filter(({ state: { x, y, z }, expected }) => singles([x, y, z]) !== singles(expected))
        .slice(0, 3),
    ).toEqual([]);
    for (const isNats of [false, true]) {
      const learned = compared.filter(
        ({ match, method, radius }) =>
          match.endsWith('nats') === isNats && method === 'learned' && radius > 0,
      );
      expect(learned.length).toBeGreaterThan(500);
    }
    expect((await run.stop()).outputs.Summary.batches.maxSize).toBeGreaterThan(6);
  });
});
