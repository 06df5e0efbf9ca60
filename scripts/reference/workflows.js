// The reference's parameters, from the descriptors of the built-in workflows.
import { readJson } from '../shell.js';
import { code, codeList, escapeText, paragraphs, table } from './markdown.js';

const WORKFLOWS = ['spg-online', 'spg-sidecar', 'spg-cloud', 'offline', 'lockstep', 'shards'];

function valuesOf({ Type, Enum, Minimum, Maximum }) {
  if (Type === 'resource') return Enum ? `${codeList(Enum)}, or a path` : 'a path';
  if (Enum) return codeList(Enum);
  if (Minimum === undefined) return Type;
  return Maximum === undefined ? `${Minimum} or more` : `${Minimum} to ${Maximum}`;
}

function rowOf(parameter) {
  const { Name, Default = '', Description = '' } = parameter;
  return [code(Name), Default === '' ? '' : code(Default), valuesOf(parameter), Description];
}

export function describeWorkflows() {
  const [main, ...others] = WORKFLOWS.map((name) => {
    const { Description, Parameters } = readJson(`workflows/${name}.json`);
    return { name, description: Description, rows: Parameters.map(rowOf) };
  });
  const mainRows = new Set(main.rows.map((row) => row.join()));
  const describe = ({ name, description, rows }, shared) =>
    paragraphs(
      `### ${name}`,
      escapeText(description),
      table(
        ['Parameter', 'Default', 'Values', 'Meaning'],
        rows.filter((row) => !shared.includes(row)),
      ),
      shared.length > 0 && `As in ${code(main.name)}: ${shared.map(([term]) => term).join(', ')}.`,
    );
  const sharedWithMain = ({ rows }) => rows.filter((row) => mainRows.has(row.join()));
  return paragraphs(
    describe(main, []),
    others.map((workflow) => describe(workflow, sharedWithMain(workflow))),
  );
}
