import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openResource } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { folderWith } from '../support/files.js';
import { layout } from '../support/match.js';
import { aif, startAif } from '../support/processes.js';
import { recordBots, runMatch, train } from '../support/spg.js';
import { describeWithBroker } from '../support/workflows.js';

let trace;
let trained;
beforeAll(async () => {
  trace = await recordBots({ players: 24, network: 'poor', ticks: 2000 });
  trained = await train(trace, '--backend', 'wasm', '--no-detector', '--samples', '150000');
});

describe('aif train', () => {
  test('says which backend it uses, and all four models beat their classic methods on held-out bots', () => {
    expect(trained.stderr).toContain('Training on the wasm backend');
    expect(Object.keys(trained.models).sort()).toEqual(['be-ai', 'gse-ai', 'pe-ai', 're-ai']);
    for (const { learnedError, classicError } of Object.values(trained.models))
      expect(learnedError).toBeLessThan(0.85 * classicError);
  });

  test('holds out whole players', () => {
    expect(trained.forecast).toMatchObject({ heldOut: 'players', rows: 48_000, heldOutRows: 6000 });
  });

  test('saves the best so far at Ctrl-C', async () => {
    const model = join(folderWith(), 'model');
    const { child, printed, ended } = startAif([
      'train',
      trace,
      '--model',
      model,
      '--minutes',
      '60',
      '--json',
    ]);
    await printed(/Training on/);
    child.kill('SIGINT');
    expect(JSON.parse((await ended).stdout).status).toBe('stopped');
    expect((await runMatch({ model, ticks: 20 })).status).toBe('completed');
  });

  test('refuses a trace with no match, or too little of one', async () => {
    const hello = join(folderWith(), 'hello.mcap');
    await aif(['run', 'hello', '--bus', 'inline', '--record', hello], { stdin: 'x\n' });
    for (const [source, message] of [
      [hello, 'holds no match'],
      [await recordBots({ ticks: 5 }), 'too little real play'],
    ]) {
      expect(await aif(['train', source, '--model', folderWith()])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(message),
      });
    }
  });

  test('learns a game that it has never seen, repeats from a seed, and leaks no tensor', () => {
    const facts = JSON.parse(
      execFileSync(process.execPath, [packagePath('test/fixtures/other-game.js'), folderWith()], {
        encoding: 'utf8',
      }),
    );
    expect(facts.versions[1]).toBe(facts.versions[0]);
    expect(facts.versions[2]).not.toBe(facts.versions[0]);
    expect(Object.keys(facts.ratios).sort()).toEqual(['be-ai', 'gse-ai', 'pe-ai']);
    for (const ratio of Object.values(facts.ratios)) expect(ratio).toBeLessThan(0.7);
    expect(facts.tensors).toEqual([0, 0]);
  });
});

describe('a match with the model', () => {
  const set = () => ({ model: trained.model, network: 'poor', seed: 9, players: 16, ticks: 500 });

  test('beats repeat-last, by input and by state', async () => {
    const byInput = (await runMatch(set())).summary.meanError;
    expect(byInput.twin).toBeLessThan(0.9 * byInput.repeatLast);
    const byState = (await runMatch({ ...set(), correction: 'state' })).summary.meanError;
    expect(byState.twin).toBeLessThan(byState.repeatLast);
  });

  test('has each of the four models feeding GSp', async () => {
    const errors = async (classic) =>
      (await runMatch({ ...set(), network: 'perfect', players: 4, ticks: 3000, classic })).summary.twin
        .oneTickError;
    const all = await errors('');
    // Two models are turned off at a time, since neither of a pair affects the column that tests the other.
    const withoutGseAndBe = await errors('gse-ai,be-ai');
    const withoutPeAndRe = await errors('PE-AI,re-ai');
    expect(all.inputs.moveX).toBeLessThan(0.9 * withoutGseAndBe.inputs.moveX);
    expect(all.state.cooldown).toBeLessThan(0.9 * withoutGseAndBe.state.cooldown);
    expect(all.state.vx).toBeLessThan(0.9 * withoutPeAndRe.state.vx);
    expect(all.state.margin).toBeLessThan(0.9 * withoutPeAndRe.state.margin);
  });

  test('on a perfect link is the match without it', async () => {
    const perfect = { ...set(), network: 'perfect', ticks: 200 };
    const { summary } = await runMatch({ ...perfect, correction: 'state' });
    expect([summary.inputs.missing, summary.stateHash]).toEqual([
      0,
      (await runMatch({ ...perfect, model: '' })).summary.stateHash,
    ]);
  });

  describeWithBroker('on any bus and in any placement', () => {
    test.each([
      ['state', 13, []],
      ['input', 2, ['--place', '*=server', '--place', 'Twin=twin']],
    ])(
      'gives the same summary with correction=%s in %i processes as in one',
      async (correction, count, place) => {
        const short = { ...set(), correction, ticks: 200 };
        const inline = await runMatch(short);
        const apart = await runMatch(short, '--bus', 'nats', ...place);
        expect([inline, apart].map(({ aims }) => new Set(aims.map(({ pid }) => pid)).size)).toEqual([
          1,
          count,
        ]);
        expect(inline.summary.inputs.fromTwin).toBeGreaterThan(50);
        expect(apart.summary).toEqual(inline.summary);
      },
    );
  });

  test('is refused by name if the model is for another game', async () => {
    const other = { ...layout, name: 'pong', inputs: { paddle: { kind: 'analogue' } } };
    await expect(openTwinModel(await openResource(trained.model), { layout: other })).rejects.toThrow(
      /trained for "arena", and does not fit "pong": input moveX .* against input paddle/,
    );
    const manifest = JSON.parse(readFileSync(join(trained.model, trained.version, 'twin.json'), 'utf8'));
    expect(manifest).toMatchObject({ version: 3, layout, training: { seed: 1, backend: 'wasm' } });
  });
});
