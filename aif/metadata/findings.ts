import { isAbsolute, relative } from 'node:path';
import { InputError, messageOf } from '../platform/errors.js';
import { formatProblem, type Problem } from '../platform/json/schema.js';

export interface Finding extends Problem {
  /** The descriptor that it is in, as shown to the user. */
  file: string;
}

/** A path as the user would type it: relative if it lies below the current folder. */
export function displayPath(absolute: string): string {
  const near = relative('.', absolute);
  return near.startsWith('..') || isAbsolute(near) ? absolute : near || '.';
}

export function formatFinding(finding: Finding): string {
  return formatProblem(finding.file, finding);
}

export function formatWarning(finding: Finding): string {
  return formatFinding({ ...finding, message: `warning: ${finding.message}` });
}

/** Puts a place before the message of whatever `action` throws. */
export function withErrorLocation<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new InputError(`${place}: ${messageOf(error)}`, { cause: error });
  }
}

/** Everything wrong with a workflow and its sub-AIMs, each thing once. */
export class FindingCollector {
  readonly errors: Finding[] = [];
  readonly warnings: Finding[] = [];
  private readonly seen = new Set<string>();

  reporterFor(file: string): Reporter {
    const add = (list: Finding[]) => (path: string, message: string) => {
      const finding = { file, path, message };
      if (this.seen.has(formatFinding(finding))) return;
      this.seen.add(formatFinding(finding));
      list.push(finding);
    };
    return { error: add(this.errors), warn: add(this.warnings) };
  }
}

/** Takes the findings about one file. */
export interface Reporter {
  error: (path: string, message: string) => void;
  warn: (path: string, message: string) => void;
}
