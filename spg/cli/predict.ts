import type { Command } from 'commander';
import { RunError } from '../../aif/sdk/tools.js';
import { type PredictOptions, predictRecording } from '../evaluation/index.js';
import { PredictionCsv } from '../evaluation/prediction-csv.js';
import { onWarning, twinCommand } from './twin-command.js';

const CHUNK_CHARACTERS = 64 * 1024;

/** Waits until the reader has taken the text, and returns false if the reader has closed the pipe. */
async function print(text: string): Promise<boolean> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
    process.stdout.write(text, resolve),
  );
  if (!error) return true;
  if (error.code === 'EPIPE' || error.code === 'ECONNRESET') return false;
  throw new RunError(`The predictions could not all be written: ${error.message}.`);
}

type Flags = Omit<PredictOptions, 'recording'> & { radius?: boolean };

async function printPredictions(options: PredictOptions, hasRadius: boolean): Promise<void> {
  let csv: PredictionCsv;
  let text = '';
  const rows = predictRecording({
    ...options,
    onColumns(columns) {
      csv = new PredictionCsv(columns, hasRadius);
      text = csv.header();
    },
  });
  for await (const row of rows) {
    text += csv!.line(row);
    if (text.length < CHUNK_CHARACTERS) continue;
    if (!(await print(text))) return;
    text = '';
  }
  await print(text);
}

export function predictCommand(): Command {
  return twinCommand(
    'predict',
    "print, as CSV, where the twin expects each row's player to be later",
    '100ms,200ms',
  )
    .option('--radius', 'add the distance within which the truth lies nine times in ten')
    .option('--all', 'add the other columns that the twin predicts')
    .action((recording: string, { radius = false, ...options }: Flags) =>
      printPredictions({ recording, ...options, onWarning }, radius),
    );
}
