// The rows that every client loads, and what searching them must give.
import { readFileSync } from 'node:fs';

const read = (name) => readFileSync(new URL(`../${name}`, import.meta.url), 'utf8');

export const url = process.env.DATABASE_URL;
export const schema = read('schema.sql');
export const docs = JSON.parse(read('docs.json'));

export const word = '환불';
export const query = '[1,0,0]';
export const filtered = ['C 0.001382', 'D 1.000000'];
export const hybrid = ['A 0.032522', 'B 0.016393', 'C 0.016129'];

export const scored = (rows) => Array.from(rows, ({ id, score }) => `${id} ${score.toFixed(6)}`);
