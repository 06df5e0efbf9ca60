export const PACKAGE_LIMITS = { entries: 100_000, depth: 64, bytes: 2 * 1024 ** 3 };

/** Counts a package's entries, and throws at the first that takes it past a limit. */
export class PackageBudget {
  private entries = 0;
  private bytes = 0;

  spend(path: string, size: number): void {
    const { entries, depth, bytes } = PACKAGE_LIMITS;
    if (path.split('/').length > depth) throw new Error(`"${path}" lies deeper than the limit of ${depth}`);
    this.entries++;
    if (this.entries > entries) throw new Error(`"${path}" is past the limit of ${entries} entries`);
    this.bytes += size;
    if (this.bytes > bytes) throw new Error(`"${path}" is past the limit of ${bytes} bytes in all`);
  }
}
