// Each listed run has a folder under `AIF_HOME/runs`, with its record, its log and its control socket.
import { once } from 'node:events';
import { readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { writeAtomically } from '../../platform/atomic-write.js';
import { codeOf, InputError, suggest } from '../../platform/errors.js';
import type { AimReport } from '../reports.js';
import type { RunStatus } from '../workflow-run.js';

export const RECORD_VERSION = 1;
/** How many runs that have ended keep their records and logs. */
const MAX_ENDED = 50;
/** A shorter prefix of an id could be mistaken for an AIM's name. */
const MIN_ID_PREFIX = 4;

/** `AIF_HOME/runs/ID/run.json`. */
export interface RunRecord {
  version: number;
  id: string;
  name: string;
  workflow: string;
  /** The controller's process id. */
  pid: number;
  socket: string;
  /** In milliseconds since 1970. */
  startedAtMs: number;
  metricsUrl?: string;
  /** Set when the run has ended. */
  ending?: { atMs: number; status: RunStatus; error?: string; aims: AimReport[] };
}

/** A record that has no `ending` and is not live belongs to a run whose controller was killed. */
export interface ListedRecord extends RunRecord {
  isLive: boolean;
}

export function runFolder(home: string, id: string): string {
  return join(home, 'runs', id);
}

export function writeRecord(home: string, record: RunRecord): Promise<void> {
  return writeAtomically(
    join(runFolder(home, record.id), 'run.json'),
    `${JSON.stringify(record, null, 2)}\n`,
  );
}

/** Removes a socket, and its folder if that is then empty, as the temporary folder for a long path is. */
export async function removeSocket(socket: string): Promise<void> {
  await rm(socket, { force: true }).catch(() => undefined);
  await rmdir(dirname(socket)).catch(() => undefined);
}

export function removeRecord(home: string, id: string): Promise<void> {
  return rm(runFolder(home, id), { recursive: true, force: true });
}

/** Tries the socket and not the process id, which may have been reused by another program. */
export async function isLive({ socket: path }: RunRecord): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    // The socket's backlog is full, so the controller exists but is busy or frozen.
    return codeOf(error) === 'EAGAIN';
  } finally {
    socket.destroy();
  }
}

async function readRecord(home: string, id: string): Promise<ListedRecord | undefined> {
  try {
    const record = JSON.parse(await readFile(join(runFolder(home, id), 'run.json'), 'utf8')) as RunRecord;
    if (record.version !== RECORD_VERSION || record.id !== id) return undefined;
    return { ...record, isLive: !record.ending && (await isLive(record)) };
  } catch {
    // The folder is being created or removed, or it is not ours.
    return undefined;
  }
}

/** Every run under `home`, oldest first. */
export async function listRecords(home: string): Promise<ListedRecord[]> {
  const ids = await readdir(join(home, 'runs')).catch(() => []);
  const records = await Promise.all(ids.map((id) => readRecord(home, id)));
  return records.filter((record) => record !== undefined).sort((a, b) => a.startedAtMs - b.startedAtMs);
}

export async function pruneRecords(home: string, records: ListedRecord[]): Promise<void> {
  const ended = records.filter((record) => !record.isLive);
  for (const { id } of ended.slice(0, -MAX_ENDED)) await removeRecord(home, id);
}

/** The runs with this name. If there are none, those of this workflow, or whose id starts so. */
export function matchRecords(records: ListedRecord[], given: string): ListedRecord[] {
  const named = records.filter(({ name }) => name === given);
  if (named.length > 0) return named;
  return records.filter(
    ({ id, workflow }) => workflow === given || (given.length >= MIN_ID_PREFIX && id.startsWith(given)),
  );
}

/**
 * The one live run that matches `given`, or else the last that has ended. With nothing given, every run
 * matches.
 */
export function chooseRecord(home: string, records: ListedRecord[], given?: string): ListedRecord {
  const matches = given === undefined ? records : matchRecords(records, given);
  const live = matches.filter((record) => record.isLive);
  if (live.length > 1) {
    const choices = live.map(({ name, id }) => `${name} (${id})`);
    throw new InputError(`several workflows are running. Name one of: ${choices.join(', ')}.`);
  }
  const chosen = live[0] ?? matches.at(-1);
  if (chosen) return chosen;
  if (given === undefined || records.length === 0)
    throw new InputError(
      `no workflow is running under ${home}. Start one with "aif run", or set AIF_HOME to where it runs.`,
    );
  throw new InputError(
    `there is no run "${given}". ${suggest(given, new Set(records.map(({ name }) => name)))}`,
  );
}
