import { createReadStream } from 'node:fs';
import { InputError } from '../../../../aif/sdk/index.js';
import { describeFileError, printable } from '../../../../aif/sdk/tools.js';
import { streamText } from '../../../text-stream.js';
import { deviceOf, parseMapping, type SdlMapping, warningsAbout } from './mapping.js';

/** Each limit is over ten times what SDL's own table needs. */
const FILE_LIMITS = { characters: 8_000_000, lines: 50_000 };
const MAX_ERRORS_SHOWN = 20;
const BLANK_OR_COMMENT = /^[\s,]*$|^"?#|^\/\//;

export interface SdlFile {
  mappings: SdlMapping[];
  /** How many bad lines were left out. */
  skipped: number;
  warnings: string[];
}

async function readLines(file: string): Promise<string[]> {
  const tooLarge = (limit: string): InputError =>
    new InputError(`${file}: has over ${limit}. Give SDL's gamecontrollerdb.txt, or a part of this file.`);
  let text = '';
  try {
    for await (const piece of streamText(file, createReadStream(file))) {
      text += piece;
      if (text.length > FILE_LIMITS.characters) throw tooLarge(`${FILE_LIMITS.characters} characters`);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${file}: ${describeFileError(error)}. Give SDL's gamecontrollerdb.txt.`, {
      cause: error,
    });
  }
  const lines = text.trimEnd().split('\n', FILE_LIMITS.lines + 1);
  if (lines.length > FILE_LIMITS.lines) throw tooLarge(`${FILE_LIMITS.lines} lines`);
  return lines;
}

/** SDL's source has the same lines as C strings, and a spreadsheet quotes a name that has a comma. */
function unquoted(line: string): string {
  return line.replace(/^"([^"]*)",?$/, '$1').replace(/^([^,]*),"([^"]*,[^"]*)",/, '$1,$2,');
}

/** Reads every mapping of a gamecontrollerdb.txt. Without `skipBad`, it throws an error that lists the bad lines. */
export async function readSdlFile(file: string, skipBad = false): Promise<SdlFile> {
  const mappings: SdlMapping[] = [];
  const errors: string[] = [];
  const warnings: string[] = [];
  const lineOfText = new Map<string, number>();
  const lineOfDevice = new Map<string, number>();
  for (const [index, rawLine] of (await readLines(file)).entries()) {
    const line = rawLine.trim();
    if (BLANK_OR_COMMENT.test(line)) continue;
    const located = (message: string): string => printable(`${file}: line ${index + 1}: ${message}`);
    const warn = (message: string): void => void warnings.push(located(message));
    const mapping = parseMapping(unquoted(line));
    if (typeof mapping === 'string') {
      errors.push(located(mapping));
      if (skipBad) warn(`skipped: ${mapping}`);
    } else if (lineOfText.has(mapping.text)) {
      warn(`it repeats line ${lineOfText.get(mapping.text)}, and the two are one controller.`);
    } else {
      warningsAbout(mapping).forEach(warn);
      const device = deviceOf(mapping);
      if (lineOfDevice.has(device))
        warn(`line ${lineOfDevice.get(device)} has the same GUID and platform. Each gets an id.`);
      lineOfDevice.set(device, index + 1);
      lineOfText.set(mapping.text, index + 1);
      mappings.push(mapping);
    }
  }
  if (mappings.length > 0 && (skipBad || errors.length === 0))
    return { mappings, skipped: errors.length, warnings };
  const more = errors.length - MAX_ERRORS_SHOWN;
  throw new InputError(
    [
      ...errors.slice(0, MAX_ERRORS_SHOWN),
      ...(more > 0 ? [`... and ${more} more.`] : []),
      mappings.length === 0
        ? `${file}: holds no mapping. Give SDL's gamecontrollerdb.txt.`
        : 'Nothing was imported. Correct the file, or add --skip-bad to import the other lines.',
    ].join('\n'),
  );
}
