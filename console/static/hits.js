// Draws the rows of a ranking.

/** @import {FusedExplanation, Hit, Ranking, SearchReply} from './types.js' */
import { element } from './dom.js';
import { explain, legs } from './explanation.js';
import { score } from './widgets.js';

/** A first column that is never longer than this is set as a title. */
const longestTitle = 120;

/** @typedef {{reply: SearchReply, keyNames: string[], like?: (hit: Hit) => void}} Context */

/**
 * @param {Ranking} ranking
 * @param {Context} context
 */
export function hitList(ranking, context) {
  const hits = ranking.hits ?? [];
  if (hits.length === 0) return element('p', 'prompt', 'No rows.');
  const best = Number(hits[0].explanation?.score);
  const hasTitles = hits.every(({ texts }) => texts.length > 1 && (texts[0] ?? []).join('').length <= longestTitle);
  return element('ol', hasTitles ? 'hits titled' : 'hits', ...hits.map((hit) => hitItem(hit, best, context)));
}

/**
 * @param {Hit} hit
 * @param {number} best The ranking's highest score.
 * @param {Context} context
 */
function hitItem(hit, best, { reply, keyNames, like }) {
  const { explanation } = hit;
  const name = hit.key.map((value, i) => `${keyNames[i]} ${value}`).join(', ');
  const why = explanation && element('div', { className: 'why', hidden: true }, ...explain(explanation));
  const item = element('li', 'hit',
    element('div', 'hit-head',
      explanation && element('span', 'rank', String(hit.rank)),
      element('span', { className: 'key', title: name }, name),
      like && hit.vector !== null &&
        element('button', { type: 'button', className: 'like', title: 'Search with this row’s vector', onclick: () => like(hit) }, 'Like this'),
      why && scoreButton(score(explanation.score), why)),
    ...hit.texts.map((pieces, i) => pieces && element('p', { className: 'text', dir: 'auto', title: reply.texts?.[i] },
      ...pieces.map((piece, place) => (place % 2 === 1 ? element('mark', '', piece) : piece)))),
    element('p', 'values', ...hit.values.map((value, i) =>
      value !== null && element('span', { title: value }, element('span', 'soft', `${reply.values?.[i]} `), element('bdi', '', value)))),
    explanation && 'legs' in explanation && origins(explanation, best),
    why);
  // Without a key, rows that look the same are taken to be the same.
  item.dataset.row = JSON.stringify(hit.key.length > 0 ? hit.key : [hit.texts, hit.values, hit.vector]);
  item.addEventListener('pointerenter', () => pointAt(item.dataset.row));
  item.addEventListener('pointerleave', () => pointAt(undefined));
  return item;
}

/**
 * @param {string} label
 * @param {HTMLElement} why
 */
function scoreButton(label, why) {
  const button = element('button', { type: 'button', className: 'score', title: 'Explain this score', ariaExpanded: 'false' }, label);
  button.addEventListener('click', () => {
    why.hidden = !why.hidden;
    button.ariaExpanded = String(!why.hidden);
  });
  return button;
}

/**
 * Shows each leg's rank for a fused row, and its share of the score as a bar.
 * @param {FusedExplanation} explanation
 * @param {number} best
 */
function origins(explanation, best) {
  const bar = element('span', { className: 'shares', title: 'What each search adds to the score' });
  const badges = explanation.legs.map((leg, i) => {
    const { name, colour } = legs[i];
    if (!leg) return element('span', { className: 'origin missed', title: `${name} did not find this row` }, `${name} –`);
    const share = element('span', colour);
    share.style.width = `${Math.max(0, (100 * Number(leg.contribution)) / Math.abs(best))}%`;
    bar.append(share);
    return element('span', `origin ${colour}`, `${name} #${leg.rank}`);
  });
  return element('div', 'origins', ...badges, bar);
}

/**
 * Marks one row wherever it is shown.
 * @param {string | undefined} row
 */
function pointAt(row) {
  for (const item of document.querySelectorAll('li')) item.classList.toggle('pointed', item.dataset.row === row);
}
