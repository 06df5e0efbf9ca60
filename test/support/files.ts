import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';

const folders = [];
afterAll(() => folders.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A new folder with these files, removed after the test file. An object is written as JSON. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'aif-test-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || ArrayBuffer.isView(content);
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** Recordings of people and real network traces, which are not part of the project. */
export const DATA = process.env.AIF_DATA ?? packagePath('../shared/data');
export const describeWithData = (name, body) =>
  existsSync(DATA) ? describe(name, body) : describe.skip(`${name} (skipped: AIF_DATA is absent)`, body);

/** fast-check's settings, with a fixed seed so that every run tries the same cases. */
export const SEEDED = { seed: 20_240_229, numRuns: 200 };
