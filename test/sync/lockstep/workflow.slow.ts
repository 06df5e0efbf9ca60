import { join } from 'node:path';
import { packagePath } from '../../../aif/platform/paths.js';
import { folderWith } from '../../support/files.js';
import { RACE } from '../../support/games.js';
import { aif } from '../../support/processes.js';
import { describeWithBroker, started, untilRead } from '../../support/workflows.js';
import { expectOneHash } from './support.js';

async function run(set, ...args) {
  const flags = Object.entries({ clock: 'stepped', players: 3, ticks: 300, ...set }).flatMap((pair) => [
    '--set',
    pair.join('='),
  ]);
  const { status, stdout, stderr } = await aif([
    'run',
    'lockstep',
    '--json',
    '--bus',
    'inline',
    ...flags,
    ...args,
  ]);
  const { outputs, aims } = JSON.parse(stdout || '{}');
  return { status, stderr, aims, summary: outputs?.Summary };
}

test("GSE-AI's model fills missing inputs, and the peers still agree", async () => {
  const set = { network: 'poor', topology: 'server-host', ticks: 400 };
  const [learned, repeated] = await Promise.all([
    run({ ...set, model: packagePath('test/fixtures/released/v1/model') }),
    run({ ...set, fill: 'repeat' }),
  ]);
  for (const { summary, stderr } of [learned, repeated]) {
    expectOneHash(summary);
    expect(stderr).toBe('');
  }
  expect(learned.summary.inputs.twin).toBeGreaterThan(4 * learned.summary.inputs.repeated);
  expect(repeated.summary.inputs).toMatchObject({ twin: 0, missing: learned.summary.inputs.missing });
  expect(learned.summary.stateHash).not.toBe(repeated.summary.stateHash);
});

test("a user's game runs, and bad settings are refused by name", async () => {
  const game = join(folderWith({ 'race.js': RACE }), 'race.js');
  const [own, fault, people, pagesAlone] = await Promise.all([
    run({ game, topology: 'mixed', faults: 'edit:1@100' }),
    run({ faults: 'kill:7@10' }),
    run({ people: 3 }),
    run({ people: 1, players: 1, topology: 'hostless' }),
  ]);
  expectOneHash(own.summary);
  expect(own.summary.desyncs).toMatchObject([{ peer: 1, field: 'actors[1].x' }]);
  expect(own.stderr).toContain('marks nothing as "key"');
  expect([fault.status, fault.stderr]).toEqual([2, expect.stringContaining('name a peer from 0 to 2')]);
  expect([people.status, people.stderr]).toEqual([
    2,
    expect.stringContaining('one of the players must host'),
  ]);
  expect([pagesAlone.status, pagesAlone.stderr]).toEqual([2, expect.stringContaining('must keep the match')]);
});

describeWithBroker('with a process for each peer', () => {
  test('a stepped match is the same as in one process', async () => {
    const set = { network: 'poor', topology: 'mixed', faults: 'kill:host@60-200,edit:2@250' };
    const [apart, together] = await Promise.all([run(set, '--bus', 'nats'), run(set)]);
    expectOneHash(apart.summary);
    expect(apart.summary).toEqual(together.summary);
    // The twin's five AIMs share a process.
    expect(new Set(apart.aims.map(({ pid }) => pid)).size).toBe(apart.aims.length - 4);
  });

  test("the host's process is killed, another peer is elected, and the first comes back to the same hash", async () => {
    const set = { players: 3, ticks: 1000, game: 'pong', clock: 'stepped' };
    const place = Object.fromEntries(
      ['Server', 'Twin', 'Gateway', 'Scorer', 'Peer[1]', 'Peer[2]'].map((aim) => [aim, 'rest']),
    );
    const { run: match, pidOf } = await started('lockstep', { bus: 'nats', set, place });
    await untilRead(match, 'Peer[0]', ({ outputs }) => outputs.find(({ name }) => name === 'Out').sent > 60);
    process.kill(pidOf('Peer[0]'), 'SIGKILL');
    const { status, aims, outputs } = await match.result;
    expect([status, aims.find(({ name }) => name === 'Peer[0]').restarts]).toEqual(['completed', 1]);
    expectOneHash(outputs.Summary);
    expect(outputs.Summary).toMatchObject({ ticks: 1000, hosts: [0, expect.any(Number)], desyncs: [] });
  });
});
