import { InputError } from '../../errors.js';
import type { AimNode } from '../../metadata/graph.js';

/** The image that the worker of these AIMs runs in, if they name one. Throws an `InputError` if they differ. */
export function imageOf(aims: AimNode[]): string | undefined {
  const named = aims.find(({ image }) => image !== undefined);
  const other = named && aims.find(({ image }) => image !== named.image);
  if (!other) return named?.image;
  throw new InputError(
    `${named.name} runs in the image ${named.image}, and ${other.name} does not, so they cannot share the worker "${named.worker}". Place them apart.`,
  );
}
