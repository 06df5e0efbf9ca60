// The Auditor in spg-online, and what its verdicts do.
import { join } from 'node:path';
import { readTrace } from '../../aif/index.js';
import { readPackageJson } from '../../aif/platform/paths.js';
import { Origin } from '../../spg/game/messages/frame.js';
import { disturb, playWhile } from '../support/disturb.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { playMatch, recordBots, runMatch, train } from '../support/spg.js';
import { describeWithBroker } from '../support/workflows.js';
import { audit } from './support.js';

const flaggedOf = ({ outputs }) =>
  outputs.Audit.players.filter(({ flagged }) => flagged).map(({ player }) => player);
const FLOOD = { players: 2, network: 'perfect', cheat: 'flood', ticks: 240 };

describe('with the rules alone', () => {
  test('a flood is reported, and changes nothing in the match', async () => {
    const [fair, flooded] = [await playMatch({ ...FLOOD, cheat: 'none' }), await playMatch(FLOOD)];
    expect([flaggedOf(fair), fair.outputs.Audit.violations, fair.outputs.Verdict]).toEqual([
      [],
      {},
      undefined,
    ]);
    expect(flooded.outputs).toMatchObject({
      Summary: { stateHash: fair.summary.stateHash },
      Verdict: {
        player: 0,
        flagged: true,
        action: 'report',
        reasons: [expect.stringMatching('far more input')],
      },
      Audit: { layers: ['rules'], violations: { flood: flooded.summary.inputs.refused } },
    });
  });

  test('a kicked player stands still, and the other plays on', async () => {
    const { states } = await playWhile({ bus: 'inline', set: { ...FLOOD, policy: 'kick' } }, () => {});
    expect([...states.at(-1).frame.inputs.origins]).toEqual([Origin.neutral, Origin.real]);
  });

  test('a gateway without the auxiliary ports still fits', async () => {
    const aim = readPackageJson('aims/gateway/aim.json');
    const Gateway = folderWith({
      'aim.json': {
        ...aim,
        Parameters: [],
        Ports: aim.Ports.filter(({ Name }) => Name !== 'Verdict' && Name !== 'Violations'),
        Implementations: [{ BinaryName: 'index.mjs' }],
      },
      'index.mjs': `export default { sdkVersion: 1, setup(aim) {
        aim.on('FromClients', (data) => aim.send('CD', data));
        aim.on('GS', () => {});
      } };`,
    });
    const { summary } = await playMatch({ ticks: 60 }, { swap: { Gateway } });
    expect(summary).toEqual((await playMatch({ ticks: 60 })).summary);
  });

  test('aif run prints the Summary alone, and logs the verdict', async () => {
    const settings = Object.entries({ ...FLOOD, clock: 'stepped' }).flatMap((pair) => [
      '--set',
      pair.join('='),
    ]);
    const { stdout, stderr } = await aif(['run', 'spg-online', '--bus', 'inline', ...settings]);
    expect(JSON.parse(stdout).ticks).toBe(240);
    expect(stderr).toMatch(/player 0 is flagged, on ticks \d+ to \d+: sent far more input/);
  });

  describeWithBroker('over NATS', () => {
    // The Auditor loses the evidence since its last checkpoint, so the tick of the kick is not fixed.
    test('a kick lands and holds, though the Auditor was killed before it and the gateway after', async () => {
      const set = { ...FLOOD, ticks: 420, policy: 'kick' };
      const { states, restarted } = await disturb(
        [
          [70, 'Auditor'],
          [330, 'Gateway'],
        ],
        { set },
      );
      const originsAt = (tick) => [...states.find(({ frame }) => frame.tick === tick).frame.inputs.origins];
      expect(restarted).toEqual(['Auditor', 'Gateway']);
      expect([100, 320, 419].map(originsAt)).toEqual([
        [Origin.real, Origin.real],
        [Origin.neutral, Origin.real],
        [Origin.neutral, Origin.real],
      ]);
    });
  });
});

describe('with a model of honest bots', () => {
  const MATCH = { players: 4, ticks: 900, network: 'poor', seed: 5 };
  let model;
  beforeAll(async () => {
    ({ model } = await train(await recordBots({ players: 8 }), '--samples', '12000'));
  });

  test('nobody is flagged for lag, for respawns, or for what the twin did', async () => {
    const match = await runMatch({ ...MATCH, model, correction: 'state', cheat: 'lag-switch' });
    expect([match.outputs.Audit.layers, flaggedOf(match)]).toEqual([['rules', 'twin'], []]);
    const seconds = (player) => match.outputs.Audit.players.find((each) => each.player === player).seconds;
    expect(seconds('0')).toBeGreaterThan(5);
    expect(seconds('0')).toBeLessThan(0.85 * 15);
  });

  test('a corrected player fires no shot and adds no evidence, and the trace gives the same audit', async () => {
    const record = join(folderWith(), 'match.mcap');
    const match = await runMatch({ ...MATCH, model, cheat: 'turbo', policy: 'correct' }, '--record', record);
    const { Verdict, Audit } = match.outputs;
    expect([flaggedOf(match), Verdict]).toMatchObject([['0'], { player: 0, action: 'correct' }]);
    expect(Audit.players[0].seconds).toBeLessThan(Verdict.toTick / 60 + 1);
    const later = new Set();
    for await (const { channel, value } of readTrace(record)) {
      if (channel.port !== 'GS' || value.frame.tick < Verdict.toTick + 60) continue;
      const { origins, columns } = value.frame.inputs;
      later.add(`${origins[0]} ${columns.find(({ name }) => name === 'fire').values[0]}`);
    }
    expect([...later]).toEqual([`${Origin.corrected} 0`]);
    const { players } = await audit(record, model);
    expect(players.map((player) => ({ ...player, share: 1 }))).toEqual(Audit.players);
    expect(Audit.share).toEqual({ planned: 1, judged: 1 });
  });
});
