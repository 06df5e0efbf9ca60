import { join } from 'node:path';
import { disturb, ENGINES, EVERY_AIM, MATCH, TWIN } from '../support/disturb.js';
import { folderWith } from '../support/files.js';
import { playMatch } from '../support/spg.js';
import { describeWithBroker, range } from '../support/workflows.js';

function recording() {
  const stick = { kind: 'analogue', min: 0, max: 100 };
  const rows = range(3000).map((tick) => `p,${tick},${(tick * 7) % 100},${(tick * 3) % 97}`);
  return join(
    folderWith({
      'recording.json': { tickRate: 60, inputs: { a: stick, b: stick }, state: {} },
      'one.csv': ['player,tick,a,b', ...rows].join('\n'),
    }),
  );
}

describeWithBroker('with a process for each AIM', () => {
  test('killed engines and a killed scorer leave the summary as in an undisturbed run', async () => {
    const kills = [
      [-1, 'PE'],
      [5, 'Scorer'],
      [100, 'BE', 'RE'],
      [200, 'Scorer'],
      [290, 'PE', 'Scorer'],
    ];
    const { summary, restarted } = await disturb(kills);
    expect(restarted).toEqual(['BE', 'PE', 'PE', 'RE', 'Scorer', 'Scorer', 'Scorer']);
    // The scorer's link from the twin drops what it had not read.
    const { twin, ...undisturbed } = (await playMatch(MATCH)).summary;
    expect(summary).toMatchObject(undisturbed);
  });

  test('killed clients and a killed gateway change nothing, when a recording drives the match', async () => {
    const set = { inputs: recording() };
    const { summary, restarted } = await disturb(
      [
        [-1, 'Clients'],
        [260, 'Gateway'],
        [280, 'Clients'],
      ],
      { set },
    );
    expect(restarted).toEqual(['Clients', 'Clients', 'Gateway']);
    expect(summary).toEqual((await playMatch({ ...MATCH, ...set })).summary);
  });

  test('a killed GSE keeps the input that it had buffered', async () => {
    const set = { network: 'perfect', bufferTicks: 6, redundancy: 1 };
    const { summary, restarted } = await disturb(
      [-1, 150, 290].map((tick) => [tick, 'GSE']),
      { set },
    );
    expect([restarted.length, summary.inputs.missing]).toEqual([3, 0]);
    expect(summary.stateHash).toBe((await playMatch({ ...MATCH, ...set })).summary.stateHash);
  });

  test('a twin that is dead for good costs no tick', async () => {
    const { summary, aims } = await disturb([[50, 'Twin/GSE-AI']], {
      changes: { Twin: { RestartLimit: 0 } },
    });
    expect(summary).toMatchObject({ lateTicks: 0, stateHash: (await playMatch(MATCH)).summary.stateHash });
    expect(summary.twin.missedTicks).toBeGreaterThan(50);
    expect(summary.meanError.twin).toBeNull();
    expect(summary.inputs.repeated).toBeGreaterThan(0);
    expect(aims.filter(({ status }) => status === 'dead').map(({ name }) => name)).toEqual(['Twin/GSE-AI']);
  });

  // A reader loses messages if it dies before it has saved what a dead producer sent, so the scorer comes last.
  const kills = [
    [10, 'Clients', 'Auditor', ...ENGINES, ...TWIN],
    [40, 'GSE'],
    [250, 'Gateway', 'Scorer'],
  ];
  test.each([
    ['SIGKILL', 'stepped'],
    ['SIGSTOP', 'realtime'],
  ])('the match goes on after %s to every AIM, on the %s clock', async (signal, clock) => {
    const changes = Object.fromEntries(
      ['Twin', 'Auditor', 'Scorer'].map((name) => [name, { LivenessTimeout: 3000 }]),
    );
    const { summary, restarted } = await disturb(kills, { signal, set: { clock }, changes });
    expect(summary).toMatchObject({ ticks: 300, inputs: { expected: 2400 } });
    expect(new Set(restarted)).toEqual(new Set(EVERY_AIM));
  });
});
