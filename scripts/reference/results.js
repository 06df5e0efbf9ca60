// The reference's JSON keys, from the TypeScript types of the results and their doc comments.
import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../shell.js';
import { code, codeList, paragraphs, table } from './markdown.js';

/** Each heading, and the name of the exported interface that it describes. */
const RESULTS = {
  'Summary of spg-online': 'MatchSummary',
  'Audit of spg-online': 'MatchAudit',
  'Summary of lockstep': 'LockstepSummary',
  'Summary of shards': 'ShardsSummary',
  'Output of aif train': 'TrainResult',
  'Output of aif evaluate': 'Evaluation',
  'Output of aif audit': 'Audit',
  'Output of aif export': 'ExportResult',
  'Output of aif recording info': 'RecordingInfo',
  'Output of aif synctest': 'SyncTestResult',
};

const ENTRY_POINT = join(ROOT, 'spg/index.ts');
const OTHER_MODULES = ['spg/sync/shards/scorer.ts', 'spg/recordings/info.ts'].map((path) => join(ROOT, path));

/** The exports of some modules, by name. */
function exportsOf(program, files) {
  const checker = program.getTypeChecker();
  const symbols = files.flatMap((file) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))),
  );
  const resolve = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return new Map(symbols.map((symbol) => [symbol.name, resolve(symbol)]));
}

/** Lists the keys of a result at every depth, as paths such as `gaps[].errors`. */
class KeyLister {
  /** Where each type was first listed. A later use points there. */
  #paths = new Map();
  #checker;
  keys = [];

  constructor(checker) {
    this.#checker = checker;
  }

  /** Adds the keys below `path`. If this type is listed already, it gives that place instead. */
  add(given, path) {
    const checker = this.#checker;
    const type = checker.getNonNullableType(given);
    if (type.isUnion() && !type.types.some(({ flags }) => flags & ts.TypeFlags.Object)) return undefined;
    if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.UnionOrIntersection))) return undefined;
    if (checker.isArrayLikeType(type)) return this.add(type.getNumberIndexType(), `${path}[]`);
    if (type.getStringIndexType()) return this.add(type.getStringIndexType(), `${path}.NAME`);
    if (this.#paths.has(type)) return this.#paths.get(type);
    this.#paths.set(type, path);
    for (const property of type.getProperties()) {
      const comment = ts.displayPartsToString(property.getDocumentationComment(checker));
      const key = { path: path === '' ? property.name : `${path}.${property.name}`, comment };
      this.keys.push(key);
      key.sameAs = this.add(checker.getTypeOfSymbol(property), key.path);
    }
    return undefined;
  }
}

/** How many levels of keys are explained. Deeper ones are only named, in the row of the key that holds them. */
const EXPLAINED_LEVELS = 2;

const levelOf = (path) => path.split('.').length;

const isBelow = (path, outer) => path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

function rowsOf(keys) {
  const hasOwnRow = ({ path, comment }) =>
    levelOf(path) === 1 || (levelOf(path) <= EXPLAINED_LEVELS && comment !== '');
  const rows = [];
  for (const key of keys) {
    if (hasOwnRow(key)) rows.push({ ...key, inner: [] });
    else rows.findLast(({ path }) => isBelow(key.path, path)).inner.push(key.path);
  }
  return rows.map(({ path, comment, sameAs, inner }) => {
    const unmentioned = inner
      .map((innerPath) => innerPath.slice(path.length).replace(/^(\[\])*\./, ''))
      .filter((name) => !comment.includes(code(name)));
    const hasRowsBelow = rows.some((row) => isBelow(row.path, path));
    const notes = [
      sameAs && `Laid out as ${code(sameAs)}.`,
      unmentioned.length > 0 && `${hasRowsBelow ? 'Further keys' : 'Keys'}: ${codeList(unmentioned)}.`,
    ];
    return [code(path), [comment, ...notes].filter(Boolean).join(' ')];
  });
}

export function describeResults() {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const files = [...OTHER_MODULES, ENTRY_POINT];
  const program = ts.createProgram(files, options);
  const checker = program.getTypeChecker();
  const exported = exportsOf(program, files);
  const sections = Object.entries(RESULTS).map(([heading, name]) => {
    if (!exported.has(name)) throw new Error(`no module exports ${name}, which the reference describes`);
    const lister = new KeyLister(checker);
    lister.add(checker.getDeclaredTypeOfSymbol(exported.get(name)), '');
    return paragraphs(`### ${heading}`, table(['Key', 'Meaning'], rowsOf(lister.keys)));
  });
  return paragraphs(sections);
}
