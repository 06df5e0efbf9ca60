import { constants, fstatSync, type Stats } from 'node:fs';
import { access, type FileHandle, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { scratchPath } from './atomic-write.js';
import { codeOf, InputError } from './errors.js';

/** What a command writes to a path that the user names. */
export interface OutputKind {
  /** With its article, as in "a trace". */
  name: string;
  /** The option that names the path. */
  option: string;
  /** Whether a file that starts so is of this kind. Each byte is one character. */
  matches(head: string): boolean;
}

/** The paths that the command reads, by what a message calls each. */
export type InputPaths = Record<string, string>;

const HEAD_BYTES = 4096;
/** A write for each short piece of text would be slow. */
const BATCH_CHARACTERS = 64 * 1024;
const STANDARD_STREAMS = [1, 2];

function statIfPresent(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return undefined;
  });
}

function isSameFile(a: Stats, b: Stats | undefined): boolean {
  return a.dev === b?.dev && a.ino === b.ino;
}

async function headOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    return buffer.toString('latin1', 0, bytesRead);
  } finally {
    await file.close();
  }
}

/** A pipe, a device, or a file that the shell has sent our own output to, is added to and never replaced. */
function isStream(existing: Stats): boolean {
  return !existing.isFile() || STANDARD_STREAMS.some((stream) => isSameFile(existing, fstatSync(stream)));
}

/**
 * Throws an `InputError` if writing there would destroy one of `inputs`, or a file of another kind. A fault of the
 * file system is thrown as it is. Resolves to what is there now.
 */
export async function checkOutput(
  path: string,
  kind: OutputKind,
  inputs: InputPaths = {},
): Promise<Stats | undefined> {
  const existing = await statIfPresent(path);
  if (!existing?.isFile()) return existing;
  for (const [name, input] of Object.entries(inputs)) {
    if (isSameFile(existing, await stat(input).catch(() => undefined)))
      throw new InputError(`${path}: is ${name}. Give ${kind.option} another path.`);
  }
  if (isStream(existing)) return existing;
  if (existing.size > 0 && !kind.matches(await headOf(path)))
    throw new InputError(
      `${path}: is not ${kind.name}, and ${kind.option} would overwrite it. Give another path, or remove the file.`,
    );
  // Renaming another file over it would get round its permissions.
  await access(path, constants.W_OK);
  return existing;
}

interface Pending {
  commit?(): Promise<void>;
  discard?(): Promise<void>;
}

/** A file being written. Whatever was at its path stays as it was until `commit`. */
export class OutputFile {
  private constructor(
    private readonly file: FileHandle,
    private pending: Pending,
  ) {}

  /** Refuses a file of another kind. A symbolic link is followed, and stays. */
  static async open(path: string, kind: OutputKind): Promise<OutputFile> {
    const existing = await checkOutput(path, kind);
    if (!existing) {
      const file = await open(path, 'a');
      return new OutputFile(file, { discard: async () => rm(await realpath(path)) });
    }
    if (isStream(existing)) return new OutputFile(await open(path, 'a'), {});
    if (existing.size === 0) {
      // Whoever made it may hold it open, as with /dev/fd/3, and would not see a replacement.
      const file = await open(path, 'a');
      return new OutputFile(file, { discard: () => file.truncate() });
    }
    const target = await realpath(path);
    const scratch = scratchPath(dirname(target));
    const file = await open(scratch, 'wx', existing.mode);
    return new OutputFile(file, {
      async commit() {
        await file.sync();
        await rename(scratch, target);
      },
      discard: () => rm(scratch),
    });
  }

  write(data: Uint8Array | string): Promise<void> {
    return this.file.writeFile(data);
  }

  /** Puts it in the earlier file's place. Writing may go on. */
  async commit(): Promise<void> {
    await this.pending.commit?.();
    this.pending = {};
  }

  /** Without a `commit`, the path is left as it was found. */
  async close(): Promise<void> {
    // Someone else may have removed it, and the fault that led here is the one to report.
    await this.pending.discard?.().catch(() => undefined);
    await this.file.close();
  }
}

/** Writes all of the text, or leaves the path as it was. */
export async function writeOutput(
  path: string,
  kind: OutputKind,
  text: string | AsyncIterable<string>,
): Promise<void> {
  const file = await OutputFile.open(path, kind);
  try {
    let batch = '';
    for await (const piece of typeof text === 'string' ? [text] : text) {
      batch += piece;
      if (batch.length < BATCH_CHARACTERS) continue;
      await file.write(batch);
      batch = '';
    }
    await file.write(batch);
    await file.commit();
  } finally {
    await file.close();
  }
}
