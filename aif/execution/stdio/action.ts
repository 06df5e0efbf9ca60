import { messageOf } from '../../platform/errors.js';
import { parseExactly } from './json-form.js';

const MAX_QUOTED_LENGTH = 200;

interface Kinds {
  string: string;
  number: number;
  boolean: boolean;
}

export function quote(text: string): string {
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text;
}

/** One line of the program's, such as `{"action": "send", ...}`. */
export class Action {
  readonly name: string;

  private constructor(readonly fields: Record<string, unknown>) {
    this.name = String(fields['action']);
  }

  /** Undefined for a line that was only printed. One that was meant as an action must not be lost, so it throws. */
  static parse(line: string): Action | undefined {
    if (!line.includes('"action"')) return undefined;
    let fields: Record<string, unknown>;
    try {
      fields = parseExactly(line) as Record<string, unknown>;
    } catch (error) {
      const remedy = 'Write each action on a line of its own, and anything else to standard error.';
      throw new Error(
        `it wrote a line that is not JSON (${messageOf(error)}). ${remedy} The line: ${quote(line)}`,
        {
          cause: error,
        },
      );
    }
    return typeof fields['action'] === 'string' ? new Action(fields) : undefined;
  }

  required<Kind extends keyof Kinds>(field: string, kind: Kind): Kinds[Kind] {
    const value = this.fields[field];
    if (typeof value === kind) return value as Kinds[Kind];
    throw new Error(`its "${this.name}" action needs "${field}" as a ${kind}`);
  }

  /** A field that is null counts as absent. */
  optional<Kind extends keyof Kinds>(field: string, kind: Kind): Kinds[Kind] | undefined {
    return (this.fields[field] ?? null) === null ? undefined : this.required(field, kind);
  }
}
