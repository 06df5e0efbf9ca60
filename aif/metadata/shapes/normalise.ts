import type { Reporter } from '../findings.js';
import { normaliseClassic } from './classic.js';
import { isObject, type JsonObject } from './json-object.js';
import { removePlaceholders } from './placeholders.js';
import { isV3, normaliseV3 } from './v3.js';
import { isZephyr, normaliseZephyr } from './zephyr.js';

/** `framework` is the metadata of a whole AIF implementation, which is published beside its AIMs'. */
export type DescriptorShape = 'classic' | 'v3' | 'zephyr' | 'framework';

export interface NormalisedDescriptor {
  shape: DescriptorShape;
  json: unknown;
  /** The paths of the rows to pass over. */
  templates?: Set<string>;
  /** Takes findings about `json`, and reports them in the terms of the file. */
  report: Reporter;
}

function isFramework(json: JsonObject): boolean {
  const aimFields = ['Identifier', 'Ports', 'ExternalPorts', 'SubAIMs', 'Topology'];
  return 'ImplementerID' in json && 'APIProfile' in json && !aimFields.some((field) => field in json);
}

/** Rewrites a parsed descriptor of any published shape, in place, to the classic form. */
export function normalise(json: unknown, report: Reporter): NormalisedDescriptor {
  if (!isObject(json)) return { shape: 'classic', json, report };
  if (isFramework(json)) {
    report.warn('', 'this describes an AI framework, not an AIM or a workflow, so its fields are ignored.');
    return { shape: 'framework', json: { Identifier: { Specification: {} } }, report };
  }
  const templates = removePlaceholders(json, report);
  const shape = isV3(json) ? 'v3' : isZephyr(json) ? 'zephyr' : 'classic';
  const restore = shape === 'classic' ? undefined : { v3: normaliseV3, zephyr: normaliseZephyr }[shape](json);
  normaliseClassic(json);
  const restoring = (add: Reporter['warn']) => (path: string, message: string) => {
    const own = restore?.({ path, message }) ?? { path, message };
    add(own.path, own.message);
  };
  return { shape, json, templates, report: { error: restoring(report.error), warn: restoring(report.warn) } };
}
