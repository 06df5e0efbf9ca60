// Measures the in-process predictor: the size of its file, its time for 64 players, and its error beside the full
// model's. It prints the tables, and with --write puts them in docs/results.md.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadTwin } from '../spg/predictor/index.js';
import { chunks } from '../spg/twin/chunks.js';
import { exportTwin } from '../spg/twin/export/export-twin.js';
import { measureErrors } from './predictor/error.js';
import type { PredictorTimes } from './predictor/time.js';
import { runScript } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const USAGE = `Usage: npm run bench:predictor -- MODEL RECORDING [MODEL RECORDING]... [--write]
Each recording is play that its model was not trained on. On Linux, "taskset -c 0 npm run ..." keeps it to one core.
`;
const TIME_COLUMNS: Record<keyof PredictorTimes, string> = {
  medianMs: '64 players, median ms',
  p99Ms: '99th percentile',
  addMedianMs: 'Adding their rows',
  processorMeanMs: 'Both, mean processor time',
  loadMs: 'Loading',
  firstCallMs: 'First call',
  firstCallsMeanMs: 'Mean of the first 60',
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { write: { type: 'boolean' } },
});
if (positionals.length === 0 || positionals.length % 2 !== 0) {
  process.stderr.write(USAGE);
  process.exit(2);
}

const timeRows: string[][] = [];
const errorRows: (string | number)[][] = [];
const scratch = mkdtempSync(join(tmpdir(), 'aif-bench-'));
try {
  for (const [model, recording] of chunks(positionals, 2) as [string, string][]) {
    const small = await exportTwin({ model, out: join(scratch, 'small.onnx'), small: true });
    const whole = await exportTwin({ model, out: join(scratch, 'whole.onnx') });
    const game = whole.metadata.layout.name ?? model;
    const cases = [
      [small, 'position', 'Position and radius, from `--small`'],
      [whole, 'all', 'Every column'],
    ] as const;
    for (const [{ file, bytes }, columns, label] of cases) {
      const times = (await runScript('bench/predictor/time.js', file, recording, columns)) as PredictorTimes;
      const cells = Object.keys(TIME_COLUMNS).map((key) => times[key as keyof PredictorTimes]);
      timeRows.push([
        game,
        label,
        (bytes / 1e6).toFixed(3),
        ...cells.map((ms) => ms.toFixed(ms < 10 ? 2 : 0)),
      ]);
    }
    const twins = [whole, small].map(({ file }) => loadTwin(readFileSync(file)));
    for (const { ahead, gaps, means } of await measureErrors(model, twins, recording)) {
      const [full, ...files] = means as [number, ...number[]];
      errorRows.push([
        game,
        ahead,
        gaps,
        full.toPrecision(4),
        ...files.map((mean) => (mean / full).toFixed(4)),
      ]);
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

const text = [
  markdownTable(['Game', 'Predicts', 'File, MB', ...Object.values(TIME_COLUMNS)], timeRows),
  markdownTable(
    ['Game', 'Gap', 'Moments', "Full model's mean error", 'Predictor / full model', 'With `--small`'],
    errorRows,
  ),
].join('\n');
process.stdout.write(text);
if (values.write) await writeResults('predictor', text);
