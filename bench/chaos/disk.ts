import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../aif/platform/errors.js';

/** In this, a process has mounts of its own, which nobody else sees and which end with it. */
export const UNSHARE_COMMAND = ['unshare', '--map-root-user', '--mount'];
const SIZE_MB = 96;

export function canUnshareMounts(): boolean {
  return spawnSync(UNSHARE_COMMAND[0]!, [...UNSHARE_COMMAND.slice(1), 'true']).status === 0;
}

/** A small file system in memory, which can really be filled. Without mounts of our own it is a plain folder. */
export class Disk {
  constructor(
    readonly path: string,
    readonly canFill: boolean,
  ) {
    mkdirSync(path);
    if (canFill) execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MB}m`, 'chaos', path]);
  }

  /** It leaves so many bytes free, so that a write can fail halfway. */
  fill(leftBytes: number): void {
    if (!this.canFill) throw new Error(`${this.path} is no disk of its own`);
    const [spare, ballast] = ['spare', 'ballast'].map((name) => openSync(join(this.path, name), 'w')) as [
      number,
      number,
    ];
    try {
      writeSync(spare, Buffer.alloc(leftBytes));
      for (const block = Buffer.alloc(1024 * 1024); ;) writeSync(ballast, block);
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC') throw error;
    } finally {
      [spare, ballast].forEach((file) => closeSync(file));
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
