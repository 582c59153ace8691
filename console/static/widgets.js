// Small pieces that both tabs show.

/** @import {Failure, Score} from './types.js' */
/** @import {Child} from './dom.js' */
import { element } from './dom.js';

const fourDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 4, useGrouping: false });

/** @param {Score} value */
export const figure = (value) => (typeof value === 'number' ? fourDigits.format(value) : value);

/** @param {Score} value Keeps its trailing zeros, to line up with the scores around it. */
export const score = (value) => (typeof value === 'number' ? value.toPrecision(4) : value);

/** @param {number} ms */
export const duration = (ms) => `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** @param {Failure} failure */
export function failureBox({ message, code, detail, hint }) {
  return element('div', { className: 'message failure', role: 'alert' },
    element('strong', '', message),
    !!code && element('span', 'soft small', ` SQLSTATE ${code}`),
    ...[detail, hint].map((line) => !!line && element('p', '', line)));
}

/** @param {string} text */
export const noticeBox = (text) => element('div', 'message notice', text);

/** @param {string} text */
export function codeBox(text) {
  const copy = element('button', { type: 'button', className: 'small' }, 'Copy');
  copy.addEventListener('click', async () => {
    copy.textContent = await navigator.clipboard.writeText(text).then(() => 'Copied', () => 'Not allowed');
    setTimeout(() => (copy.textContent = 'Copy'), 1500);
  });
  return element('div', 'code', copy, element('pre', '', ...text.split('\n').map(codeLine)));
}

/**
 * Makes a line that wraps under its own indentation.
 * @param {string} text
 */
function codeLine(text) {
  const line = element('span', '', `${text.trimStart()}\n`);
  // A plan indents by six for each level, which a column has no room for.
  const depth = text.length - text.trimStart().length;
  line.style.paddingLeft = `${2 + Math.min(depth, 2 + depth / 4)}ch`;
  return line;
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  return element('table', '',
    element('thead', '', element('tr', '', ...headings.map((heading) => element('th', '', heading)))),
    element('tbody', '', ...rows.map((cells) => element('tr', '', ...cells.map((cell) => element('td', '', cell))))));
}

/**
 * What a tab shows in place of its form when the database has nothing for it.
 * @param {string} title
 * @param {string} advice
 * @param {string} sql
 */
export function blankState(title, advice, sql) {
  return [element('h2', '', title), element('p', 'soft', advice), codeBox(sql)];
}
