import { createRequire } from 'node:module';
import type { AnyNode, Identifier, Literal, Program } from 'acorn';
import { InputError } from '../../../aif/sdk/index.js';

// Loaded on first use, so that a match of a built-in game pays for neither.
const require = createRequire(import.meta.url);
const acorn = (): typeof import('acorn') => require('acorn') as typeof import('acorn');
export const sucrase = (): typeof import('sucrase') => require('sucrase') as typeof import('sucrase');

/** An `import` or an `export ... from`. */
export interface Request {
  specifier: string;
  /** The exports that it asks for by name. */
  names: string[];
  line: number;
  /** From the specifier's opening quote to the statement's end. */
  start: number;
  end: number;
}

export interface ParsedModule {
  /** Plain JavaScript, with each line where it was. */
  code: string;
  requests: Request[];
  hasDefaultExport: boolean;
}

const UNSUPPORTED: Partial<Record<AnyNode['type'], string>> = {
  ImportExpression: 'a game cannot use import(). Use an import statement.',
  MetaProperty: 'a game cannot use import.meta, since a worker has no disk. Import data from a JSON file.',
  AwaitExpression: 'a game cannot use "await" outside a function. Import data from a JSON file.',
};

function refuseUnsupported(file: string, node: AnyNode, isInFunction = false): void {
  const isAllowed =
    (node.type === 'AwaitExpression' && isInFunction) ||
    (node.type === 'MetaProperty' && node.meta.name === 'new');
  const fault = isAllowed ? undefined : UNSUPPORTED[node.type];
  if (fault) throw new InputError(`${file}: line ${node.loc!.start.line}: ${fault}`);
  for (const child of Object.values(node).flat() as (AnyNode | null)[]) {
    if (typeof child?.type === 'string')
      refuseUnsupported(file, child, isInFunction || node.type.includes('Function'));
  }
}

function nameOf(node: Identifier | Literal): string {
  return node.type === 'Identifier' ? node.name : String(node.value);
}

function requestsOf({ body }: Program): Request[] {
  return body.flatMap((statement) => {
    if (!('source' in statement) || !statement.source) return [];
    const { source, end } = statement;
    const names = ('specifiers' in statement ? statement.specifiers : []).flatMap((each) => {
      if (each.type === 'ImportNamespaceSpecifier') return [];
      if (each.type === 'ImportDefaultSpecifier') return ['default'];
      return [nameOf(each.type === 'ImportSpecifier' ? each.imported : each.local)];
    });
    return [
      { specifier: String(source.value), names, line: source.loc!.start.line, start: source.start, end },
    ];
  });
}

function parse(file: string, text: string, isTypeScript: boolean): { code: string; program: Program } {
  try {
    const code = isTypeScript
      ? sucrase().transform(text, { transforms: ['typescript'], disableESTransforms: true }).code
      : text;
    const options = { ecmaVersion: 'latest', sourceType: 'module', locations: true } as const;
    return { code, program: acorn().parse(code, options) };
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    const cause = message.replace(/\.? \(\d+:\d+\)$/, '');
    throw new InputError(`${file}: ${loc ? `line ${loc.line}: ` : ''}syntax error: ${cause}.`, {
      cause: error,
    });
  }
}

/** Reads one of a game's modules without running it. */
export function parseModule(file: string, text: string, isTypeScript: boolean): ParsedModule {
  const { code, program } = parse(file, text, isTypeScript);
  refuseUnsupported(file, program);
  const hasDefaultExport = program.body.some(
    (statement) =>
      statement.type === 'ExportDefaultDeclaration' ||
      (statement.type === 'ExportNamedDeclaration' &&
        statement.specifiers.some(({ exported }) => nameOf(exported) === 'default')),
  );
  return { code, requests: requestsOf(program), hasDefaultExport };
}
