import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fromConda } from './conda.js';
import { ROOT } from './shell.js';

const PACKAGES = ['python=3.12', 'numpy', 'onnx', 'onnxruntime', 'pytorch-cpu', 'ruff', 'mypy'];

/** The Python that has the packages which the ONNX examples and their checks need: AIF_ONNX_PYTHON, or our own. */
export function findPython() {
  return process.env.AIF_ONNX_PYTHON || [join(ROOT, '.tools/python/bin/python')].find(existsSync);
}

export function fetchPython() {
  return fromConda('python', 'python', PACKAGES) !== undefined;
}
