import { Document, isScalar, Scalar, visit } from 'yaml';

/** The library prints these as they are, and readers of version 1.1 refuse them or take them for the end of a line. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** Readers of version 1.1 take these, when bare, for part of a mapping. */
const UNSAFE_WHEN_BARE = /\?|^:|:$|^(=|<<)$/;

/** Compose expands `${NAME}` and Kubernetes `$(NAME)`. Both read `$$` as a dollar sign. */
export function escapeDollars(text: string): string {
  return text.replaceAll('$', '$$$$');
}

/** In version 1.1, which Kubernetes reads, more text needs quotes than in 1.2, such as `no`. */
export function printYaml(value: object, comment: string[] = []): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar) && list.items.length < 6;
    },
    Scalar(_key, scalar) {
      if (typeof scalar.value !== 'string') return;
      if (/\p{Cc}/u.test(scalar.value) || scalar.value.search(UNPRINTABLE) >= 0)
        scalar.type = Scalar.QUOTE_DOUBLE;
      else if (UNSAFE_WHEN_BARE.test(scalar.value)) scalar.type = Scalar.QUOTE_SINGLE;
    },
  });
  const header = comment.map((line) => `# ${line.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}\n`).join('');
  const text = document.toString({
    lineWidth: 0,
    flowCollectionPadding: false,
    singleQuote: true,
    blockQuote: false,
    doubleQuotedAsJSON: true,
  });
  return (
    header + text.replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`)
  );
}
