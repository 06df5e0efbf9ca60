import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { readTrace } from '../../aif/index.js';
import { columnSpecs } from '../../spg/game/columns.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { dial, startSidecar, tick } from '../sidecar/support.js';
import { folderWith } from '../support/files.js';
import { layout } from '../support/match.js';
import { aif } from '../support/processes.js';
import { recordBots, runMatch, train } from '../support/spg.js';

const columns = columnSpecs(layout);
const PREDICTED = columns.filter(({ owner }) => owner).map(({ name }) => name);
const GAP = 7;
/** The server asks for every gap length up to this. Its health checks ask for one. */
const SERVER_GAPS = 30;

const asFloat32 = (values) => PREDICTED.map((name) => Math.fround(Number(values[name])) + 0);

test('the server, the sidecar and aif predict give one answer for the same rows', async () => {
  const { model } = await train(
    await recordBots({ players: 8, ticks: 400 }),
    '--no-detector',
    '--samples',
    '12000',
  );
  const [trace, recording] = ['match.mcap', 'recording'].map((name) => join(folderWith(), name));
  // With no rollback and no redundancy, the server never knows more of the past than its trace holds.
  const lossy = folderWith({
    'net.csv': [
      'trace,send_ms,rtt_ms',
      ...Array.from({ length: 20 }, (_, at) => `t,${at * 100},${at === 7 ? '' : 0}`),
    ].join('\n'),
  });
  const set = {
    model,
    players: 4,
    ticks: 300,
    seed: 5,
    correction: 'state',
    rollbackTicks: 0,
    redundancy: 1,
  };
  await runMatch({ ...set, network: join(lossy, 'net.csv') }, '--record', trace);
  await aif(['trace', 'export', trace, '--format', 'recording', '-o', recording]);
  // The export has the shortest decimal for each of the server's 32-bit floats, and the same rows need all of its digits.
  const file = join(recording, 'rows-1.csv');
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace(/\d+\.\d+(e-\d+)?/g, (text) => String(Math.fround(Number(text)))),
  );

  const byServer = new Map();
  for await (const { value } of readTrace(trace, { filter: ({ typeName }) => typeName === 'SPG-GSp' })) {
    const prediction = new Prediction(value, columns);
    const isHealthCheck = value.gaps.length <= value.players.length;
    if (isHealthCheck) continue;
    for (const [scene, player] of value.players.entries()) {
      const cells = prediction.cells(scene * SERVER_GAPS + GAP - 1);
      byServer.set(
        `${player} ${value.ticks[scene]}`,
        asFloat32(Object.fromEntries(columns.map(({ name, at }) => [name, cells[at]]))),
      );
    }
  }
  expect(byServer.size).toBeGreaterThan(7);

  const { stdout } = await aif([
    'predict',
    recording,
    '--model',
    model,
    '--ahead',
    String(GAP),
    '--all',
    '--backend',
    'wasm',
  ]);
  const lines = Papa.parse(stdout.trim(), { header: true }).data.filter(({ player, tick }) =>
    byServer.has(`${player} ${tick}`),
  );
  expect(new Map(lines.map((line) => [`${line.player} ${line.tick}`, asFloat32(line)]))).toEqual(byServer);

  const opened = await openRecording(recording);
  const { players, categories } = await opened.matches[0].load();
  await opened.close();
  const { ask } = await dial((await startSidecar({ model, policy: 'off' })).url);
  const bySidecar = new Map();
  const methods = new Set();
  for (let now = 0; now < set.ticks; now++) {
    const rows = players.map(({ player, columns: cells }) => {
      const cellOf = (at) =>
        Number.isNaN(cells[at][now]) ? null : (categories[at][cells[at][now]] ?? cells[at][now]);
      const named = (some) => Object.fromEntries(some.map(({ name, at }) => [name, cellOf(at)]));
      return {
        player,
        inputs: named(columns.filter(({ input }) => input)),
        state: named(columns.filter(({ input }) => !input)),
      };
    });
    const want = rows.map(({ player }) => player).filter((player) => byServer.has(`${player} ${now}`));
    for (const { player, inputs, state, method } of (await ask(tick('m', now, rows, { want, ahead: GAP })))
      .predictions) {
      bySidecar.set(`${player} ${now}`, asFloat32({ ...inputs, ...state }));
      methods.add(method);
    }
  }
  expect([bySidecar, methods]).toEqual([byServer, new Set(['learned'])]);
});
