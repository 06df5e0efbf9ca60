import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const SOURCE = ['{aif,aims,bench,bin,examples,games,netcode,spg,web}/**/*.ts'];

/** These may round differently from one JavaScript engine to the next. Math.sqrt may not. */
const INEXACT =
  'sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh pow exp expm1 log log2 log10 log1p cbrt hypot';
const SAME_EVERYWHERE = 'A game must give the same state in every JavaScript engine, on every run.';

export default defineConfig(
  { ignores: ['dist', 'clients/js/dist', '.tools', '.aif', 'coverage'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: SOURCE,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-console': 'error',
    },
  },
  {
    files: SOURCE,
    ignores: ['aif/cli/**', 'aif/execution/worker-main.ts', 'bench/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'process', property: 'exit', message: 'A library never exits its host.' },
      ],
    },
  },
  {
    files: [
      'games/**/*.ts',
      'netcode/**/*.ts',
      'spg/game/{game,index,layout,picture,view}.ts',
      'spg/game/messages/frame.ts',
    ],
    ignores: ['games/*/view.ts', 'games/*/view/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...[...INEXACT.split(' '), 'random'].map((property) => ({
          object: 'Math',
          property,
          message: SAME_EVERYWHERE,
        })),
      ],
      'no-restricted-syntax': ['error', { selector: '[operator=/^\\*\\*=?$/]', message: SAME_EVERYWHERE }],
      'no-restricted-globals': [
        'error',
        'process',
        'Buffer',
        'Date',
        'performance',
        'setTimeout',
        'setInterval',
      ],
    },
  },
  {
    files: ['examples/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^(\\.\\./|aif-runtime/dist)', message: 'An example uses the public package alone.' },
          ],
        },
      ],
    },
  },
  {
    files: ['web/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
  { files: ['test/**'], languageOptions: { globals: { ...globals.jest, ...globals.browser } } },
);
