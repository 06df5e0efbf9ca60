// How the time and the memory of reading grow when a recording is ten times as large.
import { execFile } from 'node:child_process';
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { readCsv } from '../spg/recordings/csv.js';
import { LAYOUT_FILE } from '../spg/recordings/layout-file.js';
import { csvFilesIn } from '../spg/recordings/local-files.js';
import { openLayout, openRecording } from '../spg/recordings/open-recording.js';
import { KEY_COLUMNS, type SourceFile } from '../spg/recordings/read-matches.js';

const TIMES = 10;
const ROWS_A_WRITE = 10_000;

interface Figures {
  rows: number;
  /** To read and check every row, and then to load each match once. */
  seconds: number;
  cpuSeconds: number;
  peakMegabytes: number;
}

async function read(path: string): Promise<Figures> {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const recording = await openRecording(path);
  for (const match of recording.matches) await match.load();
  await recording.close();
  const { user, system } = process.cpuUsage(startCpu);
  return {
    rows: recording.matches.reduce((sum, { rows }) => sum + rows, 0),
    seconds: (performance.now() - startMs) / 1000,
    cpuSeconds: (user + system) / 1e6,
    peakMegabytes: process.resourceUsage().maxRSS / 1024,
  };
}

/** In a process of its own, so that the peak of memory is that of one reading. */
async function readApart(path: string): Promise<Figures> {
  const { stdout } = await promisify(execFile)(process.execPath, [
    fileURLToPath(import.meta.url),
    '--once',
    path,
  ]);
  return JSON.parse(stdout) as Figures;
}

/** Copies a file so that its matches have new names: by the file's name, or else in every row. */
async function copyAs(prefix: string, file: SourceFile, folder: string): Promise<void> {
  const target = join(folder, prefix + file.name);
  const rows: string[][] = [];
  let delimiter: string | undefined;
  const write = (): void => {
    const text = `${Papa.unparse(rows.splice(0), { delimiter, newline: '\n' })}\n`;
    appendFileSync(target, /\.gz$/i.test(target) ? gzipSync(text) : text);
  };
  const namesNoMatch = new Error('There is nothing to rewrite.');
  try {
    await readCsv(file.shownAs, file.bytes(), KEY_COLUMNS, (row) => {
      const { place } = row.column('match');
      if (place < 0) throw namesNoMatch;
      delimiter = row.header.delimiter;
      rows.push(row.names);
      return () => {
        if (
          rows.push(row.cells.with(place, row.cells[place] ? prefix + row.cells[place] : '')) >= ROWS_A_WRITE
        )
          write();
      };
    });
    write();
  } catch (error) {
    if (error !== namesNoMatch) throw error;
    copyFileSync(file.shownAs, target);
  }
}

async function compare(path: string): Promise<{ once: Figures; tenfold: Figures; ratio: number }> {
  await openLayout(path);
  const scratch = mkdtempSync(join(tmpdir(), 'aif-bench-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  process.on('SIGINT', () => process.exit(130));
  const multiplied = async (times: number): Promise<string> => {
    const folder = join(scratch, String(times));
    mkdirSync(folder);
    copyFileSync(join(path, LAYOUT_FILE), join(folder, LAYOUT_FILE));
    for (const file of await csvFilesIn(path)) {
      for (let copy = 0; copy < times; copy++) await copyAs(`${copy}-`, file, folder);
    }
    return folder;
  };
  const [small, large] = [await multiplied(1), await multiplied(TIMES)];
  const [once, tenfold] = [await readApart(small), await readApart(large)];
  return { once, tenfold, ratio: tenfold.seconds / once.seconds };
}

function tableRow(name: string, { rows, seconds, cpuSeconds, peakMegabytes }: Figures): string {
  return `| ${name} | ${rows} | ${seconds.toFixed(1)} | ${cpuSeconds.toFixed(1)} | ${peakMegabytes.toFixed(0)} |\n`;
}

const { values, positionals } = parseArgs({
  options: { json: { type: 'boolean' }, once: { type: 'boolean' } },
  allowPositionals: true,
});
const [path] = positionals;
if (!path) {
  process.stderr.write('Usage: npm run bench:reading -- RECORDING [--json]\n');
  process.exit(2);
}
const result = values.once ? await read(path) : await compare(path);
if (values.json || !('ratio' in result)) process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
else {
  process.stdout.write(
    '| Size | Rows | Seconds | CPU seconds | Peak memory, MB |\n| --- | --- | --- | --- | --- |\n',
  );
  process.stdout.write(tableRow('As it is', result.once) + tableRow('Tenfold', result.tenfold));
  process.stdout.write(`\nTen times the rows take ${result.ratio.toFixed(1)} times as long.\n`);
}
