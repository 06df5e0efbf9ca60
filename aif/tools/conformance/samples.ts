// The messages that the conformance checks send to an AIM: those of its samples.json, or generated ones.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkKey } from '../../communication/bus/subjects.js';
import { compileCodec } from '../../communication/codec/codec.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { readMessage } from '../../execution/stdio/json-form.js';
import { displayPath, withErrorLocation } from '../../metadata/findings.js';
import { codeOf, describeFileError, InputError, suggest } from '../../platform/errors.js';
import { parseDocument } from '../../platform/json/parse.js';
import { EMPTY_VALUES, generateMessage, seededValues, type ValueSource } from './generate-message.js';

export const SAMPLES_FILE = 'samples.json';
const GENERATED_ROUNDS = 8;
const MAX_SAMPLES = 10_000;

export interface SampleMessage {
  port: string;
  message: unknown;
  key?: string;
}

export interface SampleSet {
  /** Whether the samples come from the AIM's samples.json. Otherwise they are generated. */
  areUserDefined: boolean;
  messages: SampleMessage[];
  /** Messages that fit their port's type but make no sense, which the AIM must survive. */
  badMessages: SampleMessage[];
}

const SAMPLE_LIST = {
  type: 'array',
  maxItems: MAX_SAMPLES,
  items: {
    type: 'object',
    required: ['port', 'message'],
    additionalProperties: false,
    properties: { port: { type: 'string' }, message: {}, key: { type: 'string' } },
  },
};
const SCHEMA = {
  type: 'object',
  required: ['version', 'messages'],
  additionalProperties: false,
  properties: {
    version: { type: 'integer', minimum: 1, maximum: 1 },
    messages: SAMPLE_LIST,
    badMessages: SAMPLE_LIST,
  },
};

function validateSample({ port, message, key }: SampleMessage, inputs: PortSpec[]): SampleMessage {
  const spec = inputs.find(({ name }) => name === port);
  const names = inputs.map(({ name }) => name);
  if (!spec) throw new Error(`there is no input "${port}". ${suggest(port, names)}`);
  if (spec.isKeyed !== (key !== undefined))
    throw new Error(spec.isKeyed ? `${port} is keyed. Add a "key".` : `${port} is not keyed. Remove "key".`);
  if (key !== undefined) checkKey(key);
  const sample = { port, message: readMessage(spec.type, message), key };
  // Encoding throws if the message does not fit the type.
  compileCodec(spec.type).encode(sample.message);
  return sample;
}

function readSamples(file: string, bytes: Uint8Array, inputs: PortSpec[]): SampleSet {
  const document = parseDocument<Partial<SampleSet>>(file, bytes, SCHEMA);
  const checked = (list: 'messages' | 'badMessages'): SampleMessage[] =>
    (document[list] ?? []).map((sample, at) =>
      withErrorLocation(`${file}: ${list}[${at}]`, () => validateSample(sample, inputs)),
    );
  const messages = checked('messages');
  if (messages.length === 0 && inputs.length > 0)
    throw new InputError(`${file}: messages: is empty, so nothing could be checked. Add some.`);
  return { areUserDefined: true, messages, badMessages: checked('badMessages') };
}

/** Generates one sample for each input, but none where its JSON Schema asks for more than the generator knows. */
function generateRound(inputs: PortSpec[], source: ValueSource): SampleMessage[] {
  return inputs.flatMap(({ name, type, isKeyed }) => {
    try {
      return validateSample(
        { port: name, message: generateMessage(type, source), key: isKeyed ? 'sample' : undefined },
        inputs,
      );
    } catch {
      return [];
    }
  });
}

function generateSamples(file: string, inputs: PortSpec[]): SampleSet {
  const rounds = Array.from({ length: GENERATED_ROUNDS }, (_, round) =>
    generateRound(inputs, seededValues(`${round}`)),
  );
  const messages = rounds.flat();
  const uncovered = inputs.find(({ name }) => !messages.some(({ port }) => port === name));
  if (uncovered)
    throw new InputError(
      `no sample could be made to fit the schema of ${uncovered.name}. Give your own in ${file}.`,
    );
  return { areUserDefined: false, messages, badMessages: generateRound(inputs, EMPTY_VALUES) };
}

/** Reads the samples.json beside a descriptor, or generates samples if there is none. */
export function loadSamples(descriptor: string, inputs: PortSpec[]): SampleSet {
  const file = displayPath(join(dirname(descriptor), SAMPLES_FILE));
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return generateSamples(file, inputs);
    throw new InputError(`${file}: ${describeFileError(error)}.`, { cause: error });
  }
  return readSamples(file, bytes, inputs);
}
