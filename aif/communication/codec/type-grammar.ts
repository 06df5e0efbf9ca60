import { InputError, suggest } from '../../platform/errors.js';
import { NUMERIC_TYPES, type WireField, type WireType } from './wire-type.js';

export const MAX_TYPE_DEPTH = 32;
/** Counted with named types expanded, which can double a type's size at each level. */
const MAX_TYPE_PARTS = 10_000;

const PRIMITIVES = new Map<string, WireType>([
  ...[...NUMERIC_TYPES, 'boolean' as const, 'string' as const].map((kind) => [kind, { kind }] as const),
  ['byte', { kind: 'uint8' }],
]);

/** The named types that an expression may use. */
export interface TypeScope {
  names(): Iterable<string>;
  resolve(name: string): WireType | undefined;
}

const NO_NAMES: TypeScope = { names: () => [], resolve: () => undefined };
const NAME = /^[A-Za-z_]/;

/** A recursive-descent parser of one type expression. */
class Parser {
  private readonly tokens: RegExpExecArray[];
  private next = 0;

  constructor(
    private readonly text: string,
    private readonly scope: TypeScope,
  ) {
    this.tokens = [...text.matchAll(/[A-Za-z_][\w-]*|\S/g)];
  }

  parse(): WireType {
    const type = this.type(0);
    // A type may end with a name and a semicolon, as a C declaration does. Both are ignored.
    this.name();
    this.accept(';');
    if (this.peek() !== undefined) this.expected('the end of the type');
    return type;
  }

  private type(depth: number): WireType {
    let type = this.accept('{') ? this.group(depth + 1) : this.named();
    while (this.accept('[')) {
      if (!this.accept(']')) this.expected('"]" (arrays have no fixed length)');
      if (++depth > MAX_TYPE_DEPTH) throw tooDeep();
      type = { kind: 'array', element: type };
    }
    return type;
  }

  private named(): WireType {
    const name = this.name() ?? this.expected('a type');
    const type = PRIMITIVES.get(name) ?? this.scope.resolve(name);
    if (type) return type;
    throw new InputError(
      `there is no type "${name}". ${suggest(name, [...this.scope.names(), ...PRIMITIVES.keys()])}`,
    );
  }

  /** Parses a struct `{a; b}` or a variant `{a | b}`, after its opening brace. */
  private group(depth: number): WireType {
    if (depth > MAX_TYPE_DEPTH) throw tooDeep();
    const fields = new Map<string, WireField>();
    let separator: string | undefined;
    for (;;) {
      const type = this.type(depth);
      const name = this.name() ?? `_${fields.size}`;
      if (fields.has(name)) throw new InputError(`the field "${name}" appears twice. Rename one.`);
      if (name === '__proto__') throw new InputError('"__proto__" cannot name a field. Rename it.');
      fields.set(name, { name, type });
      if (this.accept('}')) break;
      separator ??= this.peek() === '|' ? '|' : ';';
      if (!this.accept(separator)) this.expected(`"${separator}" or "}"`);
      if (separator === ';' && this.accept('}')) break;
    }
    return { kind: separator === '|' ? 'variant' : 'struct', fields: [...fields.values()] };
  }

  private peek(): string | undefined {
    return this.tokens[this.next]?.[0];
  }

  private accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.next++;
    return true;
  }

  private name(): string | undefined {
    const token = this.peek();
    return token !== undefined && NAME.test(token) && this.accept(token) ? token : undefined;
  }

  private expected(what: string): never {
    const token = this.tokens[this.next];
    const found = token ? `"${token[0]}"` : 'the end';
    const column = (token?.index ?? this.text.length) + 1;
    throw new InputError(`expected ${what} at character ${column} of the type, but found ${found}.`);
  }
}

function tooDeep(): InputError {
  return new InputError(`the type nests deeper than ${MAX_TYPE_DEPTH} levels. Flatten it.`);
}

function checkSize(root: WireType): void {
  let parts = 0;
  const visit = (type: WireType, depth: number): void => {
    if (depth > MAX_TYPE_DEPTH) throw tooDeep();
    if (++parts > MAX_TYPE_PARTS)
      throw new InputError(`the type has over ${MAX_TYPE_PARTS} parts. Split it.`);
    if (type.kind === 'array') visit(type.element, depth + 1);
    else if ('fields' in type) for (const field of type.fields) visit(field.type, depth + 1);
  };
  visit(root, 0);
}

/** Parses MPAI's type grammar, such as `{int32 tick; float32[] x}`. Throws an `InputError`. */
export function parseType(text: string, scope: TypeScope = NO_NAMES): WireType {
  const type = new Parser(text, scope).parse();
  checkSize(type);
  return type;
}
