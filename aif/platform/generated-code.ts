// The one place where generated JavaScript is put together and compiled. A `Code` holds only text that stands in this
// project's own templates, and numbers. So no model, layout, descriptor or message can add a statement to it.

/** A piece of generated source. Only this file can make one, and no parsed document can pass for one. */
class Code {
  constructor(readonly text: string) {}

  /** A private member keeps the type checker from accepting any object that has a `text`. */
  declare private readonly brand: never;
}

export type { Code };

/** The check is made at run time, since a value from a parsed document may be anything, whatever its declared type. */
function textOf(part: Code | number): string {
  if (part instanceof Code) return part.text;
  if (typeof part === 'number') return String(part);
  throw new TypeError(`generated code takes only numbers and other code, but got ${JSON.stringify(part)}`);
}

/** A template tag for source code. It throws if a substitution is neither a number nor other `Code`. */
export function js(template: TemplateStringsArray, ...parts: (Code | number)[]): Code {
  return new Code(String.raw(template, ...parts.map(textOf)));
}

export function joinLines(lines: Code[]): Code {
  return new Code(lines.map(textOf).join('\n'));
}

/** A string literal that spells every character by its number, so that none of the text itself is in the source. */
export function stringLiteral(text: string): Code {
  const escapes = Array.from(text, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
  return new Code(`"${escapes.join('')}"`);
}

/** Compiles the body of a function. In a browser, a Content-Security-Policy must allow 'unsafe-eval' for this. */
export function compileCode<Result>(parameters: Code[], body: Code): (...values: unknown[]) => Result {
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- only `Code` gets here
  return new Function(...parameters.map(textOf), textOf(body)) as (...values: unknown[]) => Result;
}
