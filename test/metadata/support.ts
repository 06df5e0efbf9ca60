import { join } from 'node:path';
import { validateWorkflow } from '../../aif/index.js';
import { outlineWorkflow } from '../../aif/metadata/load-workflow.js';
import { folderWith } from '../support/files.js';
import { aimModule, descriptor } from '../support/workflows.js';

export const findingLines = (findings) => findings.map(({ path, message }) => `${path}: ${message}`);
export const containing = (texts) => texts.map((text) => expect.stringContaining(text));

/** The workflow's links between leaves, as sorted text. */
export const linksOf = (file) =>
  outlineWorkflow(file, {})
    .resolved.links.map(({ from, to }) => `${from.aim}.${from.port} > ${to.aim}.${to.port}`)
    .sort();

/** Each expected finding is a part of its text. Warnings are checked only if they are given. */
export function expectFindings(file, errors, warnings) {
  const found = validateWorkflow(file);
  expect(findingLines(found.errors)).toEqual(containing(errors));
  if (warnings) expect(findingLines(found.warnings)).toEqual(containing(warnings));
}

/** An implementation with no descriptor, whose set-up has this body. */
export const bareModule = (code) => join(folderWith({ 'aim.mjs': aimModule(code) }), 'aim.mjs');

/** An implementation whose descriptor declares these ports. */
export const aimFolder = (Ports, code = '') =>
  folderWith({
    'aim.json': descriptor('Mine', { Ports, Implementations: [{ BinaryName: 'aim.mjs' }] }),
    'aim.mjs': aimModule(code),
  });
