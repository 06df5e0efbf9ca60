import { Document, isScalar, Scalar, visit } from 'yaml';

/** The library prints these characters unescaped, but YAML 1.1 parsers refuse them or take them for a line break. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** Without quotes, YAML 1.1 parsers take these strings for part of a mapping. */
const UNSAFE_WHEN_BARE = /\?|^:|:$|^(=|<<)$/;
const MAX_INLINE_LIST_LENGTH = 5;

/** Compose expands `${NAME}` and Kubernetes `$(NAME)`. Both read `$$` as a dollar sign. */
export function escapeDollars(text: string): string {
  return text.replaceAll('$', '$$$$');
}

/**
 * Prints YAML that is also valid as version 1.1, which Kubernetes reads. There, more strings need quotes, such as
 * `no`.
 */
export function printYaml(value: object, comment: string[] = []): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar) && list.items.length <= MAX_INLINE_LIST_LENGTH;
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
