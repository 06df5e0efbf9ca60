import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { exportModel, LAYOUT, ROWS } from '../predictor/support.js';
import { startSidecar } from '../sidecar/support.js';
import { folderWith } from '../support/files.js';
import { commitCopy, INSTALL_TIMEOUT_MS, NODES, sh } from './support.js';

const GAME = `
  import { readFileSync } from 'node:fs';
  import { createRandom } from 'aif-client/netcode';
  import { loadTwin, Predictor } from 'aif-client/predictor';
  import { Recorder } from 'aif-client/recorder';
  import { SidecarClient } from 'aif-client/sidecar';

  const { file, url, layout, rows } = JSON.parse(readFileSync(0, 'utf8'));
  const predictor = new Predictor(loadTwin(readFileSync(file)));
  const recorder = new Recorder({ folder: 'play', layout });
  for (const row of rows) for (const taker of [predictor, recorder]) taker.add(row.player, row.tick, row);
  await recorder.close();

  const sidecar = new SidecarClient({ url, positions: ['x', 'y'], leadTicks: 0 });
  const match = sidecar.match('room');
  match.step(1, [{ player: 'ann', state: { x: 1, y: 0 } }]);
  match.step(2, []);
  await sidecar.answered();
  const [{ source }] = match.standIns(2);
  sidecar.close();

  const withoutNats = await new Promise(
    (resolve) => new SidecarClient({ url: url.replace('ws:', 'nats:'), positions: [], onError: resolve }),
  );
  console.log(JSON.stringify({
    random: typeof createRandom(1)(),
    methods: predictor.predict(rows.at(-1).tick + 5).map(({ method }) => method),
    lines: readFileSync(recorder.file, 'utf8').trim().split('\\n').length,
    source,
    withoutNats: withoutNats.message,
  }));`;

/** Were the types missing or `any`, the directives would be the errors. */
const TYPED = `
  import * as netcode from 'aif-client/netcode';
  import { loadTwin, Predictor, TwinReceiver, TwinSender } from 'aif-client/predictor';
  import { Recorder } from 'aif-client/recorder';
  import { SidecarClient } from 'aif-client/sidecar';

  // As in an imported JSON file, the strings and numbers of these have no literal types.
  const layout = { version: 2, tickRate: 60, state: { x: { kind: 'position' } }, mapping: { timeUnit: 's' } };
  const common = { version: 1, threshold: 1, heartbeatTicks: 60, quantum: 0.1, origin: [0], growth: 0 };
  const settings = { ...common, form: 'path', isSmooth: true, knots: [3], snapShare: 0 };
  new Recorder({ folder: 'play', layout });
  new TwinSender(loadTwin(new Uint8Array()), settings);
  new TwinReceiver(settings).receive(7, new ArrayBuffer(8), 0);

  const predictor = new Predictor<number>(loadTwin(new Uint8Array()));
  export const player: number = predictor.predict(1)[0].player;
  // @ts-expect-error
  predictor.add('ann', 1, {});
  // @ts-expect-error
  netcode.createRandom('seed');
  // @ts-expect-error
  new Recorder({ folder: 'play' });
  // @ts-expect-error
  new SidecarClient({ positions: [] });`;

const packagesIn = (project) => readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.');

describe('aif-client, packed and installed in an empty folder', () => {
  const project = folderWith({ 'game.mjs': GAME });
  beforeAll(async () => {
    const tarball = await sh(project, ['npm', 'pack', '--silent', packagePath('clients/js')]);
    await sh(project, ['npm', 'install', '--prefix', '.', `./${tarball.trim()}`]);
  }, INSTALL_TIMEOUT_MS);

  test('brings only ws, in the range that the runtime is tested with', () => {
    expect(packagesIn(project)).toEqual(['aif-client', 'ws']);
    const [client, runtime] = [join(project, 'node_modules/aif-client'), packagePath()].map((folder) =>
      JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')),
    );
    expect(runtime.version).toBe(client.version);
    expect(runtime.dependencies).toMatchObject({ ...client.dependencies, ...client.peerDependencies });
  });

  test.each(NODES.filter(({ folder }) => folder))(
    'records, predicts and calls a sidecar on Node $release',
    async ({ folder: nodeFolder }) => {
      const { url } = await startSidecar();
      const stdin = JSON.stringify({ file: await exportModel(), url, layout: LAYOUT, rows: ROWS });
      expect(JSON.parse(await sh(project, ['node', 'game.mjs'], { nodeFolder, stdin }))).toEqual({
        random: 'number',
        methods: expect.arrayContaining(['learned']),
        lines: ROWS.length + 1,
        source: 'sidecar',
        withoutNats: expect.stringContaining('Run "npm install @nats-io/transport-node@3.3".'),
      });
    },
  );

  test("has types that need no other package's", async () => {
    writeFileSync(join(project, 'typed.mts'), TYPED);
    const tsc = ['node', packagePath('node_modules/typescript/bin/tsc')];
    const options = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022'];
    expect(await sh(project, [...tsc, ...options, 'typed.mts'])).toBe('');
  });
});

test(
  'one command installs aif-client from a fresh clone',
  async () => {
    const project = folderWith({ 'package.json': {} });
    await sh(project, ['npm', 'install', '--install-links', join(await commitCopy(), 'clients/js')]);
    expect(packagesIn(project)).toEqual(['aif-client', 'ws']);
    const script = "import('aif-client/predictor').then(({ loadTwin }) => console.log(typeof loadTwin))";
    expect(await sh(project, ['node', '-e', script])).toBe('function\n');
  },
  INSTALL_TIMEOUT_MS,
);
