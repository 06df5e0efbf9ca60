// The GSE takes short cuts with the game's own engines, and none with anyone else's.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { readTrace } from '../../aif/index.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { packagePath } from '../../aif/platform/paths.js';
import { playWhile } from '../support/disturb.js';
import { folderWith } from '../support/files.js';
import { playMatch } from '../support/spg.js';

const MATCH = { network: 'poor', ticks: 60, players: 40 };

/** The built-in PE, but it fails without a column that the arena's physics does not read. */
const OTHER_PE = join(
  folderWith({
    'pe.mjs': `import pe from '${pathToFileURL(packagePath('dist/aims/pe/index.js')).href}';
      const checking = (aim) => (port, handle) => aim.on(port, (frame) => {
        if (!frame.actors.columns.some(({ name }) => name === 'score')) throw new Error('no score');
        handle(frame);
      });
      export default { ...pe, setup: (aim) => pe.setup({ ...aim, on: checking(aim) }) };`,
  }),
  'pe.mjs',
);

async function requestsOf(options) {
  const record = join(folderWith(), 'match.mcap');
  const { summary } = await playMatch(MATCH, { record, ...options });
  const requests = [];
  for await (const { value } of readTrace(record, { filter: ({ port }) => port === 'ToPE' }))
    requests.push(value);
  return { summary, requests };
}

test("the game's own engine gets one request a tick with its columns, another gets all, and the match is the same", async () => {
  const own = await requestsOf();
  const other = await requestsOf({ swap: { PE: OTHER_PE } });
  expect(own.summary.rollbacks.ticks).toBeGreaterThan(20);
  expect(own.requests).toHaveLength(MATCH.ticks);
  expect(own.requests[0].actors.columns.map(({ name }) => name).join()).toBe(
    'x,y,vx,vy,thrustX,thrustY,alive',
  );
  expect(other.requests).toHaveLength(MATCH.ticks + other.summary.rollbacks.ticks);
  expect(other.summary).toEqual(own.summary);
});

test('an engine that is swapped in while a request waits for it gets whole frames', async () => {
  const { summary, aims } = await playWhile({ bus: 'inline', set: MATCH }, async ({ run, untilTick }) => {
    await untilTick(10);
    await run.pauseAim('PE');
    const waiting = async () =>
      (await run.stats()).aims.find(({ name }) => name === 'PE').readings.inputs[0].queued;
    while ((await waiting()) === 0) await setImmediate();
    await run.swap({ aim: 'PE', implementation: OTHER_PE });
    await run.resumeAim('PE');
  });
  expect(aims.find(({ name }) => name === 'PE').restarts).toBe(0);
  expect(summary).toEqual((await playMatch(MATCH)).summary);
});

test('an engine that alone loads an edited map is no longer taken for the same one', async () => {
  const map = join(folderWith({ 'map.json': { version: 1, tileSize: 600, walls: [] } }), 'map.json');
  const columnCounts = [];
  await playWhile({ bus: 'inline', set: { ...MATCH, map } }, async ({ run }) => {
    await run.pause();
    await run.echo(
      { port: 'GSE.ToPE' },
      ({ message }) => void columnCounts.push(message.actors.columns.length),
    );
    writeFileSync(map, JSON.stringify({ version: 1, tileSize: 601, walls: [] }));
    await run.swap({ set: { 'PE.map': map } });
    await run.resume();
  });
  expect(columnCounts.at(-1)).toBe(16);
});

test('a shadow of an engine gets whole frames', async () => {
  let ended;
  await playWhile({ bus: 'inline', set: MATCH }, async ({ run }) => {
    await run.pauseAim('Clients');
    ({ ended } = await run.shadow({ aim: 'PE', implementation: OTHER_PE }));
    await run.resumeAim('Clients');
  });
  const [report] = await ended;
  expect([report.error, report.agreement, report.inputs > 0]).toEqual([undefined, 1, true]);
});

test.each([
  ['as it is', {}, 'pe'],
  ['with other code', { swap: { PE: OTHER_PE } }, undefined],
  ['with a seed of its own', { set: { 'PE.seed': 5 } }, undefined],
])("PE is the GSE's built-in peer only %s", (_, options, name) => {
  const { builtInPeers } = loadWorkflow('spg-online', options).graph.aims.find((aim) => aim.name === 'GSE');
  expect([builtInPeers.ToPE, builtInPeers.FromPE, builtInPeers.ToBE]).toEqual([name, name, 'be']);
});
