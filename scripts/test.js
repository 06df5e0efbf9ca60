import { runJest } from './jest.js';

runJest();
