// The twin on people's play. The recordings are no part of the project: docs/results.md says where they come from.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { aif } from '../support/processes.js';
import { train } from '../support/spg.js';

const DATA = resolve(process.env.AIF_DATA ?? packagePath('../shared/data'));
const SAMPLES = '250000';

// A number of samples gives the same model each time. Each limit is at most 2.5% above what that model measures.
const CASES = [
  [
    'melee',
    ['--ahead', '6,12', '--velocity-ticks', '1'],
    [0.569, 0.608],
    { 'gse-ai': 0.807, 'pe-ai': 0.723, 'be-ai': 0.935, 're-ai': 0.923 },
  ],
  [
    'kart',
    ['--ahead', '200ms', '--velocity-ticks', '8', '--axes', 'x,z'],
    [0.314],
    // The sample has only about 40 changes of `jumping`, so any change to training moves PE-AI's figure by chance.
    { 'gse-ai': 0.797, 'pe-ai': 0.72, 'be-ai': 0.842, 're-ai': 0.728 },
  ],
];

for (const [game, flags, positionLimits, columnLimits] of CASES) {
  const hasData = existsSync(join(DATA, game, 'train'));
  (hasData ? test : test.skip)(
    `accuracy on ${game} has not regressed${hasData ? '' : ' (skipped: AIF_DATA names no folder with it)'}`,
    async () => {
      const { model } = await train(
        join(DATA, game, 'train'),
        '--backend',
        'wasm',
        '--no-detector',
        '--samples',
        SAMPLES,
      );
      const { stdout } = await aif([
        'evaluate',
        join(DATA, game, 'test'),
        '--model',
        model,
        '--json',
        '--traffic-rows',
        '0',
        ...flags,
      ]);
      const { gaps, aims } = JSON.parse(stdout);
      expect(gaps).toHaveLength(positionLimits.length);
      gaps.forEach(({ ratioToBestClassic, radius }, at) => {
        expect(ratioToBestClassic.value).toBeLessThan(positionLimits[at]);
        expect(Math.abs(radius.coverage.value - 0.9)).toBeLessThan(0.03);
      });
      for (const [aim, limit] of Object.entries(columnLimits))
        expect(aims[aim].ratio.value).toBeLessThan(limit);
    },
    600_000,
  );
}
