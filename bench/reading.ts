// Measures how time and memory grow when a recording is ten times as large, and prints that as JSON.
// node dist/bench/reading.js RECORDING
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { trainTwin } from '../spg/index.js';
import { isCsvFile, readCsv } from '../spg/recordings/csv/read-csv.js';
import { filesUnder } from '../spg/recordings/files/local-files.js';
import { LAYOUT_FILE } from '../spg/recordings/layout-file.js';
import { openLayout, openRecording } from '../spg/recordings/open-recording.js';
import type { SourceFile } from '../spg/recordings/tables/read-table.js';
import { runScript } from './run-commands.js';

const COPIES = 10;
const ROWS_PER_WRITE = 10_000;

/** This is enough samples for training to choose the wider motion network, which takes the most memory. */
const TRAINING_SAMPLES = 2_000_000;

interface Figures {
  rows: number;
  seconds: number;
  peakMegabytes: number;
}

export type ScalingResult = Record<'once' | 'tenfold' | 'training', Figures>;

/** Each workload returns the number of rows that it processed. */
const WORK = {
  /** Reads and checks every row, and then loads each match once. */
  async read(path: string): Promise<number> {
    const recording = await openRecording(path);
    for (const match of recording.matches) await match.load();
    await recording.close();
    return recording.matches.reduce((sum, { rows }) => sum + rows, 0);
  },
  async train(source: string): Promise<number> {
    const options = { source, model: join(source, '..', 'model'), samples: TRAINING_SAMPLES, minutes: 3 };
    return (await trainTwin(options)).forecast!.rows;
  },
};

async function measure(work: keyof typeof WORK, path: string): Promise<Figures> {
  const startMs = performance.now();
  const rows = await WORK[work](path);
  return {
    rows,
    seconds: (performance.now() - startMs) / 1000,
    peakMegabytes: process.resourceUsage().maxRSS / 1024,
  };
}

/** A process of its own makes the peak memory that of this workload alone. */
async function measureInChildProcess(work: keyof typeof WORK, path: string): Promise<Figures> {
  return (await runScript('bench/reading.js', '--work', work, path)) as Figures;
}

/** Copies a file, and gives its matches new names. Without a `match` column, the file's new name is enough for that. */
async function copyAs(prefix: string, file: SourceFile, folder: string): Promise<void> {
  const target = join(folder, prefix + file.name);
  const rows: string[][] = [];
  let delimiter: string | undefined;
  const write = (): void => {
    const text = `${Papa.unparse(rows.splice(0), { delimiter, newline: '\n' })}\n`;
    appendFileSync(target, /\.gz$/i.test(target) ? gzipSync(text) : text);
  };
  const noMatchColumn = new Error('There is nothing to rewrite.');
  try {
    await readCsv(file.shownAs, file.bytes(), { required: ['player', 'tick'] }, (row) => {
      const { index } = row.column('match');
      if (index < 0) throw noMatchColumn;
      delimiter = row.header.delimiter;
      rows.push(row.names);
      return () => {
        const match = row.cells[index];
        rows.push(row.cells.with(index, match ? prefix + match : ''));
        if (rows.length >= ROWS_PER_WRITE) write();
      };
    });
    write();
  } catch (error) {
    if (error !== noMatchColumn) throw error;
    copyFileSync(file.shownAs, target);
  }
}

async function compare(path: string): Promise<ScalingResult> {
  await openLayout(path);
  const scratch = mkdtempSync(join(tmpdir(), 'aif-bench-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  process.on('SIGINT', () => process.exit(130));
  const multiplied = async (times: number): Promise<string> => {
    const folder = join(scratch, String(times));
    mkdirSync(folder);
    copyFileSync(join(path, LAYOUT_FILE), join(folder, LAYOUT_FILE));
    const files = (await filesUnder(path)).filter(({ name }) => isCsvFile(name) && !name.includes('/'));
    for (const file of files) {
      for (let copy = 0; copy < times; copy++) await copyAs(`${copy}-`, file, folder);
    }
    return folder;
  };
  const small = await multiplied(1);
  const large = await multiplied(COPIES);
  return {
    once: await measureInChildProcess('read', small),
    tenfold: await measureInChildProcess('read', large),
    training: await measureInChildProcess('train', large),
  };
}

const { values, positionals } = parseArgs({ options: { work: { type: 'string' } }, allowPositionals: true });
const [path] = positionals;
if (!path) throw new Error('Give a recording.');
const result = values.work ? await measure(values.work as keyof typeof WORK, path) : await compare(path);
process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
