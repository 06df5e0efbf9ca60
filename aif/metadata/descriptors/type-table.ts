import { readdirSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { MAX_TYPE_DEPTH, parseType } from '../../communication/codec/type-grammar.js';
import type { WireType } from '../../communication/codec/wire-type.js';
import { InputError, messageOf, suggest } from '../../platform/errors.js';
import { compileSchema } from '../../platform/json/schema.js';
import { packagePath } from '../../platform/paths.js';
import type { TypeEntry } from '../descriptor.generated.js';
import { displayPath, type FindingCollector, type Reporter } from '../findings.js';
import { ALTERNATIVE, opaqueType, parseOpaque } from './opaque-type.js';
import {
  checkDescriptor,
  type CheckedDescriptor,
  type DescriptorRow,
  readJsonFile,
} from './read-descriptor.js';

/** Thrown for a type whose error has been reported, so that the types that use it cause no further errors. */
class AlreadyReported extends Error {}

interface Definition {
  row: DescriptorRow<TypeEntry>;
  report: Reporter;
  state?: WireType | 'resolving' | 'broken';
}

function libraryFile(name: string, importer: string): string {
  if (name.endsWith('.json')) return resolve(dirname(importer), name);
  const builtIn = readdirSync(packagePath('schemas/types')).map((file) => basename(file, '.json'));
  if (builtIn.includes(name)) return packagePath('schemas/types', `${name}.json`);
  throw new InputError(`there is no built-in type library "${name}". ${suggest(name, builtIn)}`);
}

/** The named types of one descriptor: its own, and those it imports. */
export class TypeTable {
  private readonly definitions = new Map<string, Definition>();
  private depth = 0;
  /** Set if an import failed. Errors in types are then not reported, since they may only follow from that. */
  private hasFailedImport = false;

  constructor(
    file: string,
    descriptor: CheckedDescriptor,
    report: Reporter,
    findings: FindingCollector,
    /** In V3, a name that nothing defines is the id of an opaque type. */
    private readonly options: { namesAreIds: boolean },
  ) {
    for (const { path, entry } of descriptor.rows('ImportTypes')) {
      try {
        if (entry !== undefined) this.import(libraryFile(entry, file), findings);
      } catch (error) {
        this.hasFailedImport = true;
        report.error(path, messageOf(error));
      }
    }
    this.define(descriptor, report);
    for (const name of this.definitions.keys()) this.reportingErrors(() => this.resolve(name), '', report);
  }

  /** The type that an expression stands for. If it has an error, this reports it and returns undefined. */
  parse(text: string, path: string, report: Reporter): WireType | undefined {
    return this.reportingErrors(() => this.parseOrThrow(text), path, report);
  }

  private import(file: string, findings: FindingCollector): void {
    const report = findings.reporterFor(displayPath(file));
    const library = readJsonFile(file, report);
    const descriptor =
      library === undefined
        ? undefined
        : checkDescriptor({ Identifier: { Specification: {} }, ...library }, report);
    if (descriptor) this.define(descriptor, report);
    else this.hasFailedImport = true;
  }

  private define(descriptor: CheckedDescriptor, report: Reporter): void {
    for (const row of descriptor.rows('Types')) {
      if (row.name === undefined) continue;
      if (this.definitions.has(row.name))
        report.error(row.path, `"${row.name}" is defined twice. Rename one.`);
      else this.definitions.set(row.name, { row, report, state: row.entry ? undefined : 'broken' });
    }
  }

  private reportingErrors(
    action: () => WireType | undefined,
    path: string,
    report: Reporter,
  ): WireType | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof AlreadyReported || this.hasFailedImport)) report.error(path, messageOf(error));
      return undefined;
    }
  }

  private parseOrThrow(text: string): WireType {
    const scope = { names: () => this.definitions.keys(), resolve: (name: string) => this.resolve(name) };
    // A whole name may hold characters that the grammar does not, as in "OSD-TXO-V1.5".
    const named = this.resolve(text) ?? parseOpaque(text);
    try {
      return named ?? parseType(text, scope);
    } catch (error) {
      if (!this.options.namesAreIds || error instanceof AlreadyReported || !/^[^{[]+$/.test(text))
        throw error;
      return opaqueType(text.split(ALTERNATIVE));
    }
  }

  private resolve(name: string): WireType | undefined {
    const definition = this.definitions.get(name);
    if (!definition) return undefined;
    const { row, report } = definition;
    if (definition.state === 'resolving')
      throw new InputError(`"${name}" contains itself, which no type may.`);
    if (!definition.state) {
      if (this.depth > MAX_TYPE_DEPTH)
        throw new InputError(`types refer to each other over ${MAX_TYPE_DEPTH} deep.`);
      const { Type } = row.entry!;
      definition.state = 'resolving';
      this.depth++;
      const build = (): WireType => (typeof Type === 'string' ? this.parseOrThrow(Type) : jsonType(Type));
      definition.state = this.reportingErrors(build, `${row.path}.Type`, report) ?? 'broken';
      this.depth--;
    }
    if (definition.state === 'broken') throw new AlreadyReported();
    return definition.state;
  }
}

function jsonType(schema: Record<string, unknown>): WireType {
  try {
    compileSchema(schema);
  } catch (error) {
    throw new InputError(`not a valid JSON Schema: ${messageOf(error)}.`, { cause: error });
  }
  return { kind: 'json', schema };
}
