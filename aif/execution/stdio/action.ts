import { messageOf } from '../../platform/errors.js';
import { parseExactly } from './json-form.js';

const MAX_QUOTED_LENGTH = 200;

interface Kinds {
  string: string;
  number: number;
  boolean: boolean;
}

/** Shortens a program's text for use in a message. */
export function quote(text: string): string {
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text;
}

/** One line of a program's standard output, such as `{"action": "send", ...}`. */
export class Action {
  readonly name: string;

  private constructor(readonly fields: Record<string, unknown>) {
    this.name = String(fields['action']);
  }

  /**
   * Returns undefined for a line of ordinary text. Throws for a malformed action, which must not be lost silently.
   */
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
