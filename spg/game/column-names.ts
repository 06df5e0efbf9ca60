/** A header cell without the spaces and quotes around it. */
export function headerName(cell: string): string {
  return cell.trim().replace(/^"(.*)"$/, '$1');
}

/** Normalises a column's name. Two names mean the same column if their keys are equal. */
export function columnKey(name: string): string {
  return headerName(name)
    .trim()
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}
