/** A header cell without the spaces and quotes around it. */
export function headerName(cell: string): string {
  return cell.trim().replace(/^"(.*)"$/, '$1');
}

/** Two names mean the same column if this is the same. */
export function columnKey(name: string): string {
  return headerName(name)
    .trim()
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}
