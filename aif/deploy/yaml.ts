import { Document, isScalar, visit } from 'yaml';

/** Compose expands `${NAME}` and Kubernetes `$(NAME)`. Both read `$$` as a dollar sign. */
export function literal(text: string): string {
  return text.replaceAll('$', '$$$$');
}

/** In version 1.1, which Kubernetes reads, more text needs quotes than in 1.2, such as `no`. */
export function printYaml(value: object, comment: string[] = []): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar) && list.items.length < 6;
    },
  });
  const header = comment.map((line) => `# ${line.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}\n`).join('');
  return (
    header +
    document.toString({ lineWidth: 0, flowCollectionPadding: false, singleQuote: true, blockQuote: false })
  );
}
