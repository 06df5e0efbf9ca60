import { InputError } from '../../../aif/sdk/index.js';
import { type Bytes, CutShortError, MAX_ROW_LENGTH, streamText } from '../../text-stream.js';
import { isComment, MIN_ROWS_FOR_PATTERN } from '../csv/irregular-lines.js';
import { BrokenLineLimit, type ReadContext } from '../set-aside.js';
import { isRecord, type RecordTable } from './record-table.js';

/** Integers too large for a double, and the inf and nan of Python and Godot, are quoted before JSON.parse sees them. */
const MAY_NEED_QUOTES = /[:,[]\s*-?(\d{16}|inf|nan)/i;
const TOKEN = /"(?:[^"\\]|\\.)*"?|-?\d[\d.e+-]*|-?(?:inf(?:inity)?|nan)\b/gi;
const NEEDS_QUOTES = /^-?(\d{16,}|[a-z]+)$/i;
/** A JSON array with one record on each line is read too, by stripping these marks. */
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

/** Parses the lines of one file, and adds their records to a table. */
class JsonLinesParser {
  /** How many lines have been handled. */
  line = 0;
  /** Whether the file starts like one JSON array, which gets an error message of its own. */
  isArray: boolean | undefined;
  private records = 0;
  private readonly brokenLines: BrokenLineLimit;

  constructor(
    private readonly file: string,
    private readonly table: RecordTable,
    private readonly context: ReadContext,
  ) {
    this.brokenLines = new BrokenLineLimit(file, context.setAside);
  }

  handleLine(rawLine: string, { mayBeCut = false } = {}): void {
    const { file } = this;
    const { blankLines, setAside } = this.context;
    const line = ++this.line;
    const isCommentLine = setAside !== undefined && isComment([rawLine]);
    if (isCommentLine) setAside.add('comment', `${file}: line ${line}`);
    const text = isCommentLine ? '' : rawLine.trim().replace(LIST_MARKS, '');
    if (text === '') return blankLines.add(file, line, rawLine.length);

    const record = parse(text);
    if (record === undefined && mayBeCut && setAside) return setAside.add('cutLine', `${file}: line ${line}`);
    if (record === undefined && this.records >= MIN_ROWS_FOR_PATTERN)
      return this.brokenLines.add(line, this.records, `is not a whole JSON object. ${REMEDY}`);
    if (!isRecord(record)) this.fail(line, 'is not a whole JSON object');
    this.records++;
    const rows = this.table.add(record, line);
    if (rows > 0) blankLines.addRow();
    else blankLines.add(file, line, 0);
  }

  fail(line: number, problem: string): never {
    if (this.isArray && this.records === 0)
      throw new InputError(`${this.file}: is one JSON array. ${REMEDY} The command jq -c '.[]' does that.`);
    throw new InputError(`${this.file}: line ${line}: ${problem}. ${REMEDY}`);
  }
}

/** Reads a file, gzipped or not, that has one JSON object on each line. */
export async function readJsonLines(
  file: string,
  bytes: Bytes,
  table: RecordTable,
  context: ReadContext,
): Promise<void> {
  const parser = new JsonLinesParser(file, table, context);
  let rest = '';
  try {
    for await (const piece of streamText(file, bytes)) {
      parser.isArray ??= ARRAY_START.test(piece);
      const lines = (rest + piece).split('\n');
      rest = lines.pop()!;
      for (const text of lines) parser.handleLine(text);
      if (rest.length > MAX_ROW_LENGTH)
        parser.fail(parser.line + 1, `is over ${MAX_ROW_LENGTH} characters long`);
    }
    parser.handleLine(rest, { mayBeCut: parser.line > 0 || rest.startsWith('{') });
  } catch (error) {
    if (!(error instanceof CutShortError && context.setAside)) throw error;
    context.setAside.add('cutLine', `${file}: line ${parser.line + 1}`);
  }
  table.finish();
}
