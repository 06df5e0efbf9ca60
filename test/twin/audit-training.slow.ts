// One model serves the tests of its audit networks, and those of going on from it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { train } from '../support/spg.js';
import { hopGame, syntheticGame } from '../support/synthetic-games.js';
import { aimModule } from '../support/workflows.js';

const [X, Y, ENERGY, BUILD] = [2, 3, 5, 6];
const original = hopGame({ matches: 8, ticks: 900 });
const fresh = hopGame({ matches: 1, ticks: 1800, seed: 2 });

const manifestOf = ({ model, version }) =>
  JSON.parse(readFileSync(join(model, version, 'twin.json'), 'utf8'));
const changed = (rows, change) => rows.map((row) => ({ ...row, cells: change(row) }));

async function run(command, game, rows, model, ...args) {
  const { stdout } = await aif([
    command,
    game.write(folderWith(), rows),
    '--model',
    model,
    '--json',
    ...args,
  ]);
  return JSON.parse(stdout);
}

let trained;
beforeAll(async () => {
  trained = await train(original.write(folderWith()), '--samples', '60000');
}, 300_000);

test('with the true input given, every copy beats its forecast and so is kept', () => {
  const { audit } = manifestOf(trained);
  expect(audit.map(({ network }) => network).sort()).toEqual(['be-ai', 'motion', 're-ai']);
});

test('RE-AI catches a player who spends no energy', async () => {
  const rows = changed(fresh.rows, ({ player, cells }) =>
    player === 'p1' ? cells.with(ENERGY, 100) : cells,
  );
  const { players } = await run('audit', fresh, rows, trained.model);
  expect(players.filter(({ flagged }) => flagged).map(({ player }) => player)).toEqual(['p1']);
  expect(JSON.stringify(players[0].flags)).toContain('kept the same energy');
});

test('a swapped PE-AI is given the true input of an audit', async () => {
  const code = aimModule(`aim.on('GMStar', ({ scenes: { id, observed }, inputs }) => {
    const truth = (name) => String(observed.find((series) => series.name === name).values);
    if (inputs.length !== 2 || inputs.some(({ name, values }) => String(values) !== truth(name))) throw new Error('predicted');
    aim.send('GMp', { id, columns: [], radii: [], surprises: [] });
  });`);
  const swap = ['--swap', `PE-AI=${join(folderWith({ 'pe.mjs': code }), 'pe.mjs')}`];
  const [own, swapped] = await Promise.all(
    [[], swap].map((args) => run('audit', fresh, fresh.rows, trained.model, ...args)),
  );
  const scores = ({ players }) =>
    Object.fromEntries(players.map(({ player, signs }) => [player, signs['move.change']]));
  expect(scores(own).p1).toBeDefined();
  expect(scores(swapped)).toEqual(scores(own));
});

describe('--from', () => {
  /** A patch makes everyone faster, and puts a new build in the place of the light one. */
  const patched = (rows, speed = 1.3) =>
    changed(rows, ({ cells }) =>
      cells
        .with(X, Number((cells[X] * speed).toFixed(2)))
        .with(Y, Number((cells[Y] * speed).toFixed(2)))
        .with(BUILD, cells[BUILD].replace('light', 'swift')),
    );

  test('catches up with a patch, forgets nothing, and repeats whatever the order of the columns', async () => {
    const play = hopGame({ matches: 5, ticks: 1200, seed: 3 });
    const model = join(folderWith(), 'model');
    cpSync(trained.model, model, { recursive: true });
    const { build, ...others } = play.layout.state;
    const reordered = syntheticGame(
      { ...play.layout, state: { build, ...others } },
      changed(patched(play.rows), ({ cells }) => cells.toSpliced(X, 0, cells[BUILD]).slice(0, -1)),
    );
    const caught = await run('train', play, patched(play.rows), model, '--from', model, '--samples', '25000');
    expect(caught).toMatchObject({
      previous: trained.version,
      from: { version: trained.version, added: { build: ['swift'] }, absent: { build: ['light'] } },
    });
    const again = await train(reordered.write(folderWith()), '--from', trained.model, '--samples', '25000');
    expect(again.version).toBe(caught.version);

    const isCheat = ({ player }) => player === 'p1';
    const honest = patched(fresh.rows.filter((row) => !isCheat(row)));
    const { players } = await run(
      'audit',
      fresh,
      [...patched(fresh.rows.filter(isCheat), 1.3 * 1.25), ...honest],
      model,
    );
    expect(players.filter(({ flagged }) => flagged).map(({ player }) => player)).toEqual(['p1']);

    const light = original.rows.filter(({ cells }) => cells[BUILD] === 'light');
    const audit = await run('audit', original, light, model);
    expect(audit.unseen).toMatchObject([{ column: 'build', value: 'light', rows: light.length }]);
    const evaluation = await run('evaluate', original, light, model, '--ahead', '6', '--sample-rows', '200');
    expect(evaluation.unseen).toEqual([]);
    expect(evaluation.trainedOn.rows).toBeGreaterThan(0.9 * light.length);
  }, 300_000);

  test("goes on from a model of version 1, and refuses another game's", async () => {
    const v1 = (name) => packagePath(`test/fixtures/released/v1/${name}`);
    const { from, models } = await train(v1('cheated'), '--from', v1('detector'), '--samples', '256');
    expect(from.version).toBe('f47016d3ab75f2c6');
    expect(models['pe-ai'].learnedError).toBeLessThan(0.9 * models['pe-ai'].classicError);
    const other = syntheticGame({ ...fresh.layout, tickRate: 30 }, fresh.rows).write(folderWith());
    for (const [model, message] of [
      [trained.model, 'and does not fit'],
      [v1('model'), 'for game servers alone, by an earlier release. Train it again'],
    ])
      expect(await aif(['train', other, '--from', model, '--model', folderWith()])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(message),
      });
  });
});
