// Code generation for the package's own AIMs. It is not a public entry point. It stands apart from tools.ts, which
// would load the command line into every worker.
export { type Code, compileCode, joinLines, js } from '../platform/generated-code.js';
