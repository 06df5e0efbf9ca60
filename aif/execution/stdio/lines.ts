const NEWLINE = 0x0a;

export interface OutputLine {
  text: string;
  /** Whether the line was longer than the limit. `text` is then its start, and the rest is skipped. */
  isCut: boolean;
}

/**
 * The lines of a stream, with no byte-order mark and no CR. Unlike `readline`, it limits the length of a line, and
 * reads only as fast as the lines are consumed.
 */
export async function* readLines(
  stream: AsyncIterable<Buffer>,
  maxBytes: number,
): AsyncGenerator<OutputLine> {
  const decoder = new TextDecoder();
  let pieces: Buffer[] = [];
  // The bytes of the current line so far. Once it is over the limit, the line has been yielded, and its rest is
  // skipped.
  let size = 0;
  const take = (): OutputLine => {
    const text = decoder.decode(Buffer.concat(pieces, Math.min(size, maxBytes))).replace(/\r$/, '');
    pieces = [];
    return { text, isCut: size > maxBytes };
  };
  for await (const chunk of stream) {
    for (let from = 0; from < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, from);
      const to = newline < 0 ? chunk.length : newline;
      if (size <= maxBytes) {
        pieces.push(chunk.subarray(from, to));
        size += to - from;
        if (newline >= 0 || size > maxBytes) yield take();
      }
      if (newline >= 0) size = 0;
      from = to + 1;
    }
  }
  if (pieces.length > 0) yield take();
}
