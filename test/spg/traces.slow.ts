import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { openResource, readTrace, replayTrace, traceInfo } from '../../aif/index.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { packagePath } from '../../aif/platform/paths.js';
import { column, Origin } from '../../spg/game/messages/frame.js';
import { applyRevision } from '../../spg/game/messages/revision.js';
import { openSource } from '../../spg/recordings/open-source.js';
import { readTracks } from '../../spg/recordings/read-tracks.js';
import { exportRecording } from '../../spg/recordings/traces/export-recording.js';
import { MESSAGE_MIGRATIONS } from '../../spg/recordings/traces/migrate-gs.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { playMatch } from '../support/spg.js';
import { BUSES } from '../support/workflows.js';

const MATCH = { network: 'poor', ticks: 60, players: 4 };
const V1 = packagePath('test/fixtures/released/v1/trace.mcap');
const trace = join(folderWith(), 'match.mcap');
const replay = (path, options) =>
  replayTrace(path, { bus: 'inline', migrations: MESSAGE_MIGRATIONS, ...options });

beforeAll(() => playMatch(MATCH, { bus: BUSES.at(-1), record: trace }));

describe('a stepped match over a poor link', () => {
  test.each([...loadWorkflow('spg-online').graph.aims.map(({ name }) => name), 'Twin', '*'])(
    'replays for %s',
    async (part) => {
      const { aims, agreed, difference, status } = await replay(trace, { only: [part] });
      const sent = (await traceInfo(trace)).ports.filter(({ aim }) => aims.includes(aim));
      expect([difference, status, agreed]).toEqual([
        undefined,
        'agrees',
        sent.reduce((sum, { count }) => sum + count, 0),
      ]);
    },
  );

  test('shows the one wrong answer of a swapped engine', async () => {
    const real = pathToFileURL(packagePath('dist/aims/pe/index.js')).href;
    const code = `import pe from '${real}';
      let count = 0;
      const faultySend = (aim) => (port, changes) => {
        if (++count === 57) changes.columns[1].values[2] += 0.5;
        aim.send(port, changes);
      };
      export default { ...pe, setup: (aim) => pe.setup({ ...aim, send: faultySend(aim) }) };`;
    const swap = { PE: join(folderWith({ 'pe.mjs': code }), 'pe.mjs') };
    expect(await replay(trace, { swap })).toMatchObject({
      agreed: 56,
      difference: { aim: 'PE', port: 'GMPrime', sequence: 57, path: '.columns[1].values[2]' },
    });
  });

  test('exports as a recording of its final frames, without stand-in input, that drives another match', async () => {
    const frames = [];
    for await (const { value } of readTrace(trace, { filter: ({ typeName }) => typeName === 'SPG-GS' })) {
      for (const each of value.revisions) frames[each.tick] = applyRevision(frames[each.tick], each);
      frames[value.frame.tick] = value.frame;
    }
    const folder = join(folderWith(), 'new', 'recording');
    expect(await exportRecording(trace, folder)).toBe(240);
    const tracks = await readTracks(await openResource(folder), ['moveX', 'x']);
    expect(tracks.map(({ columns }) => columns.map((values) => Array.from(values, Math.fround)))).toEqual(
      [0, 1, 2, 3].map((row) => [
        frames.map(({ inputs }) =>
          inputs.origins[row] === Origin.real ? column(inputs, 'moveX')[row] + 0 : NaN,
        ),
        frames.map(({ actors }) => column(actors, 'x')[row]),
      ]),
    );
    const emptyInputs = tracks.flatMap(({ columns }) => [...columns[0]].filter(Number.isNaN));
    expect(emptyInputs.length).toBeGreaterThan(0);
    expect(Math.max(...frames.map(({ revision }) => revision))).toBeGreaterThan(0);
    await expect(exportRecording(trace, folder)).rejects.toThrow('is not empty');
    expect((await playMatch({ inputs: folder, ticks: 20 })).summary.ticks).toBe(20);
  });

  test('that is cut off still replays, and is read for training with a warning', async () => {
    const bytes = readFileSync(trace);
    const cut = `${trace}.cut`;
    const warnings = [];
    writeFileSync(cut, bytes.subarray(0, -100));
    expect(await replay(cut, { only: ['Scorer'] })).toMatchObject({ status: 'agrees', cutOff: true });
    await openSource(cut, { onWarning: (warning) => warnings.push(warning) });
    expect(warnings).toEqual([expect.stringContaining('is cut off')]);
  });
});

test('the engines replay exactly from a real-time trace', async () => {
  const path = join(folderWith(), 'real.mcap');
  await playMatch({ ...MATCH, ticks: 30, clock: 'realtime' }, { record: path });
  const { status, agreed } = await replay(path, { only: ['BE', 'PE', 'RE'] });
  expect(status).toBe('agrees');
  expect(agreed).toBeGreaterThanOrEqual(90);
});

describe('a trace of the first release', () => {
  test('replays once it is given its workflow', async () => {
    await expect(replay(V1)).rejects.toThrow('Give it with --workflow');
    expect(await replay(V1, { workflow: 'spg-online', only: ['BE', 'PE', 'RE'] })).toMatchObject({
      status: 'agrees',
    });
    await expect(replay(V1, { workflow: 'spg-online', only: ['GSE'] })).rejects.toThrow(
      /GSp does not fit this workflow.*CHANGELOG/,
    );
  });

  test('is summarised, and exported in the record form', async () => {
    const info = JSON.parse((await aif(['trace', 'info', V1, '--json'])).stdout);
    expect(info).toMatchObject({ workflow: 'SPG-Online', clock: 'stepped', messages: 353, cutOff: false });
    expect(info.ports[0]).toEqual({
      aim: 'BE',
      port: 'GMPrime',
      type: 'SPG-Changes',
      count: 20,
      bytes: 3600,
      ratePerSecond: expect.closeTo(23.3),
    });
    const path = join(folderWith(), 'gs.jsonl');
    await aif(['trace', 'export', V1, '--port', 'GSE.GS', '-o', path]);
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    expect([lines.length, JSON.parse(lines[1])]).toMatchObject([
      21,
      { aim: 'GSE', sequence: 2, message: { timestamp: 0 } },
    ]);
    expect(await exportRecording(V1, folderWith())).toBe(40);
  });
});

test('an export refuses to replace its own trace', async () => {
  const { status, stderr } = await aif(['trace', 'export', trace, '-o', trace]);
  expect([status, stderr, (await traceInfo(trace)).cutOff]).toEqual([
    2,
    expect.stringContaining('is the trace itself'),
    false,
  ]);
});
