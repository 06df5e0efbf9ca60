// The classifier, on a synthetic shooter that has angles and no inputs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandom } from '../../netcode/random.js';
import { MatchMonitor } from '../../spg/anticheat/monitor/match-monitor.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';
import { train } from '../support/spg.js';
import { range } from '../support/workflows.js';
import { audit } from './support.js';

/** Each third player's aim is pulled to the target once it is near. Fights are short, and far apart. */
function shooter({ seed, players, engine, labels = true, label = 'cheat', honest = '' }) {
  const random = createRandom(seed);
  const lines = range(players).flatMap((player) => {
    const isCheat = player % 3 === 0;
    const gain = 0.04 + 0.06 * random();
    let aim = [360 * random(), 0];
    let target = [0, 0];
    return range(1500).map((row) => {
      if (random() < 0.03) target = [aim[0] + 60 * random() - 30, 10 * random()];
      const pull = isCheat && Math.abs(target[0] - aim[0]) < 5 ? 0.7 : gain;
      aim = aim.map((angle, at) => angle + pull * (target[at] - angle) + 0.2 * (random() - 0.5));
      const angles = aim.map((angle) => ((angle + 3600) % 360).toFixed(2));
      const labelCells = labels ? [isCheat ? 'aimbot' : honest] : [];
      return [
        `m${player}`,
        `${seed}-${player}`,
        row + 5000 * Math.floor(row / 300),
        ...angles,
        ...labelCells,
      ].join();
    });
  });
  const angle = { kind: 'angle', period: 360, engine };
  return folderWith({
    'recording.json': {
      tickRate: 64,
      ...(label && { label }),
      inputs: {},
      state: { yaw: angle, pitch: angle },
    },
    'play.csv': [`match,player,tick,yaw,pitch${labels ? ',cheat' : ''}`, ...lines].join('\n'),
  });
}

test.each([
  ['physics', ['twin', 'labels']],
  [undefined, ['labels']],
])(
  'with angles of the engine %s, it finds new cheats, whether or not their label is there',
  async (engine, layers) => {
    const { model } = await train(shooter({ seed: 1, players: 24, engine }), '--samples', '5000');
    const [labelled, unlabelled] = await Promise.all(
      [true, false].map((labels) => audit(shooter({ seed: 2, players: 12, engine, labels }), model)),
    );
    expect(labelled).toMatchObject({
      model: { layers },
      labels: { honest: { players: 8, flagged: 0 }, labelled: { players: 4, flagged: 4 }, auc: { value: 1 } },
    });
    expect(labelled.players[0].reasons.join()).toMatch('plays like the labelled cheats');
    expect(unlabelled.labels).toBeNull();
    expect(unlabelled.players).toEqual(labelled.players.map(({ label, ...rest }) => rest));
  },
);

test("moderators' verdicts teach the next model a cheat that the twin's layer misses", async () => {
  const unlabelled = { engine: 'physics', labels: false, label: '' };
  const reviewed = shooter({ seed: 1, players: 24, ...unlabelled });
  const later = shooter({ seed: 2, players: 12, ...unlabelled });
  const rows = range(12).map((at) => `m${2 * at},1-${2 * at},${at % 3 === 0 ? 'aimbot' : 'cleared'}`);
  const more = range(4).map((at) => `m${6 * at + 3},1-${6 * at + 3},banned`);
  const folder = folderWith({ 'verdicts.csv': ['match,player,verdict', ...rows, ...more].join('\n') });
  const { model } = await train(reviewed, '--samples', '5000', '--verdicts', join(folder, 'verdicts.csv'));
  const { players } = await audit(later, model, '--report', join(folder, 'report.html'));
  const flagged = players.filter((player) => player.flagged);
  expect(flagged.map(({ player }) => player).sort()).toEqual(['2-0', '2-3', '2-6', '2-9']);
  expect(flagged.filter(({ layers }) => layers.twin >= 1)).toEqual([]);
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toMatch(
    'Likeness to the labelled cheats, over the match',
  );
});

test.each([
  [{}, 'its labels were not learned. That takes two labelled players and two honest ones.'],
  [{ labels: false }, 'no player has a label in "cheat", so all play is learned as honest.'],
])('too few labels (%j), and training says so', async (options, warning) => {
  const recording = shooter({ seed: 1, players: 3, engine: 'physics', ...options });
  expect((await train(recording, '--samples', '2000')).stderr).toMatch(warning);
});

test.each(['0', '0.0', 'False', 'NO', 'none', 'Honest'])('the label %s marks honest play', async (honest) => {
  const recording = await openRecording(shooter({ seed: 1, players: 2, honest }));
  const matches = await Promise.all(recording.matches.map((entry) => entry.load()));
  await recording.close();
  expect(matches.map(({ players }) => players[0].label)).toEqual(['aimbot', undefined]);
});

test("the classifier's flag decays while the player is corrected and gets no votes", () => {
  const rows = (track, match, from, ticks) => ({ track, match, from, to: from + ticks });
  const detector = {
    manifest: { labels: { usual: 0.1, limit: 0.5 } },
    windows: { ticks: 4, maxDecaySeconds: Infinity },
    filter: {
      blockTicks: 4,
      blockRows: 4,
      format: { timing: { maxGap: 1 } },
      rangeFrom: rows,
      blockOf: (block) => ({ ...block, runs: [] }),
    },
    emptySums: () => [],
    measure: (blocks) => blocks.map(() => []),
    scoreSignals: () => [],
    vote: ({ from }) => (from < 60 ? { vote: 1, weight: 1 } : undefined),
  };
  const track = { player: 'p', length: 600, ticks: Float64Array.from(range(600)) };
  const changes = new MatchMonitor(1, detector)
    .assessDueBlocks([track], Infinity)
    .filter(({ hasFlagChanged }) => hasFlagChanged);
  expect(changes.map(({ isFlagged }) => isFlagged)).toEqual([true, false]);
  expect(changes[1].toTick).toBeLessThan(300);
});
