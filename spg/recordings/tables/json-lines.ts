import { InputError } from '../../../aif/sdk/index.js';
import { type Bytes, CutShortError, MAX_ROW_LENGTH, streamText } from '../../text-stream.js';
import { isComment, MIN_ROWS_FOR_PATTERN } from '../csv/irregular-lines.js';
import { BrokenLineLimit, type ReadContext } from '../set-aside.js';
import { isRecord, type RecordTable } from './record-table.js';

/** A whole number that a double may not hold, or a word that Python and Godot write for a number and JSON lacks. */
const MAY_NEED_QUOTES = /[:,[]\s*-?(\d{16}|inf|nan)/i;
const TOKEN = /"(?:[^"\\]|\\.)*"?|-?\d[\d.e+-]*|-?(?:inf(?:inity)?|nan)\b/gi;
const NEEDS_QUOTES = /^-?(\d{16,}|[a-z]+)$/i;
/** A list that has one record on each line is read too. */
const LIST_MARKS = /^\[|[,\]]$/g;
const ARRAY_START = /^\s*\[\s*\{/;
const REMEDY = 'Write one JSON object on each line.';

function parse(text: string): unknown {
  const exact = MAY_NEED_QUOTES.test(text)
    ? text.replace(TOKEN, (token) => (NEEDS_QUOTES.test(token) ? `"${token}"` : token))
    : text;
  try {
    return JSON.parse(exact);
  } catch {
    return undefined;
  }
}

/** Reads a file, packed or not, that has one JSON object on each line. */
export async function readJsonLines(
  file: string,
  bytes: Bytes,
  table: RecordTable,
  { blankLines, setAside }: ReadContext,
): Promise<void> {
  let [line, records] = [0, 0];
  const broken = new BrokenLineLimit(file, setAside);
  let isArray: boolean | undefined;
  const refuse = (problem: string): never => {
    if (isArray && records === 0)
      throw new InputError(`${file}: is one JSON array. ${REMEDY} The command jq -c '.[]' does that.`);
    throw new InputError(`${file}: line ${line}: ${problem}. ${REMEDY}`);
  };
  const take = (given: string, mayBeCut: boolean): void => {
    line++;
    const isRemark = setAside !== undefined && isComment([given]);
    if (isRemark) setAside.add('comment', `${file}: line ${line}`);
    const text = isRemark ? '' : given.trim().replace(LIST_MARKS, '');
    const record = text === '' ? {} : parse(text);
    if (record === undefined && mayBeCut && setAside) return setAside.add('cutLine', `${file}: line ${line}`);
    if (record === undefined && records >= MIN_ROWS_FOR_PATTERN)
      return broken.add(line, records, `is not a whole JSON object. ${REMEDY}`);
    if (!isRecord(record)) return refuse('is not a whole JSON object');
    if (text !== '') records++;
    if (text !== '' && table.add(record, line) > 0) blankLines.addRow();
    else blankLines.add(file, line, text === '' ? given.length : 0);
  };
  let rest = '';
  try {
    for await (const piece of streamText(file, bytes)) {
      isArray ??= ARRAY_START.test(piece);
      const lines = (rest + piece).split('\n');
      rest = lines.pop()!;
      for (const text of lines) take(text, false);
      if (rest.length > MAX_ROW_LENGTH) {
        line++;
        refuse(`is over ${MAX_ROW_LENGTH} characters long`);
      }
    }
    take(rest, line > 0 || rest.startsWith('{'));
  } catch (error) {
    if (!(error instanceof CutShortError && setAside)) throw error;
    setAside.add('cutLine', `${file}: line ${line + 1}`);
  }
  table.finish();
}
