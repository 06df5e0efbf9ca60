import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../aif/platform/errors.js';

/** Runs a command in a private mount namespace. No other process sees its mounts, and they end with it. */
export const UNSHARE_COMMAND = ['unshare', '--map-root-user', '--mount'] as const;
const SIZE_MB = 96;

export function canUnshareMounts(): boolean {
  const [unshare, ...args] = UNSHARE_COMMAND;
  return spawnSync(unshare, [...args, 'true']).status === 0;
}

/** A small tmpfs that can really be filled. Without a private mount namespace it is a plain folder, and cannot be. */
export class Disk {
  constructor(
    readonly path: string,
    readonly canFill: boolean,
  ) {
    mkdirSync(path);
    if (canFill) execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MB}m`, 'chaos', path]);
  }

  /** Fills the disk but for `leftBytes`, so that a write can fail halfway. */
  fill(leftBytes: number): void {
    if (!this.canFill) throw new Error(`${this.path} is no disk of its own`);
    const spare = openSync(join(this.path, 'spare'), 'w');
    const ballast = openSync(join(this.path, 'ballast'), 'w');
    const block = Buffer.alloc(1024 * 1024);
    try {
      writeSync(spare, Buffer.alloc(leftBytes));
      for (;;) writeSync(ballast, block);
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC') throw error;
    } finally {
      closeSync(spare);
      closeSync(ballast);
      rmSync(join(this.path, 'spare'));
    }
  }

  free(): void {
    rmSync(join(this.path, 'ballast'), { force: true });
  }

  close(): void {
    if (this.canFill) execFileSync('umount', ['--lazy', this.path]);
  }
}
