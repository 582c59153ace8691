// Lays a reply out in the three columns.

/** @import {Hit, Ranking, SearchReply} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {SearchForm} from './search-form.js' */
import { element, fill, find } from './dom.js';
import { hitList } from './hits.js';
import { codeBox, duration, failureBox, noticeBox } from './widgets.js';

const columns = /** @type {const} */ (['bm25', 'vector', 'fused']);

/** Which of its views each column shows. It outlasts a search, so that a plan can be watched as settings change. */
const views = { bm25: 'Rows', vector: 'Rows', fused: 'Rows' };

export function clearRankings() {
  for (const name of columns) {
    fill(find(`#${name} .summary`));
    fill(find(`#${name} .result`));
  }
  fill(find('#browse'));
}

/**
 * @param {SearchReply} reply
 * @param {SearchForm} form
 * @param {(hit: Hit) => void} like
 */
export function showRankings(reply, form, like) {
  clearRankings();
  // A bad filter fails every search alike, and is worth saying once.
  const failures = [reply.browse, reply.bm25, reply.vector].filter((ranking) => ranking !== null).map(({ failure }) => failure);
  if (failures[0] && failures.every((failure) => failure?.message === failures[0]?.message)) throw failures[0];

  const context = { reply, keyNames: form.table.key, like: form.vectors.length > 0 ? like : undefined };
  const extras = {
    bm25: `${reply.matches.toLocaleString('en')} ${reply.matches === 1 ? 'match' : 'matches'} · `,
    vector: reply.embedMs > 0 ? `model ${duration(reply.embedMs)} · ` : '',
    fused: '',
  };
  for (const name of columns) {
    const ranking = reply[name];
    const result = find(`#${name} .result`);
    if (!ranking) {
      fill(result, element('p', 'prompt', form.prompts()[name]));
    } else if (ranking.failure) {
      fill(result, failureBox(ranking.failure), codeBox(ranking.sql));
    } else {
      fill(find(`#${name} .summary`), extras[name], element('strong', { title: 'Time in the database, from EXPLAIN ANALYZE' }, duration(ranking.ms)));
      fill(result, ...rankingViews(name, ranking, hitList(ranking, context), name === 'bm25' && terms(reply.terms ?? [])));
    }
  }
  if (reply.browse) {
    fill(find('#browse'), element('h2', '', `First rows of ${form.table.name}`), hitList(reply.browse, context));
  }
}

/** @param {string[]} list */
function terms(list) {
  return element('span', { className: 'terms', title: `The query's terms: ${list.join(' ')}` },
    ...(list.length > 0 ? list.map((term) => element('code', '', term)) : ['The query has no terms']));
}

/**
 * @param {keyof typeof views} name
 * @param {Ranking} ranking
 * @param {HTMLElement} rows
 * @param {Child} aside
 */
function rankingViews(name, ranking, rows, aside) {
  const panes = { Rows: rows, SQL: codeBox(ranking.sql), Plan: codeBox(ranking.plan) };
  panes.SQL.classList.add('sql');
  panes.Plan.classList.add('plan');
  const choices = Object.entries(panes).map(([label, pane]) => ({ label, pane, button: element('button', { type: 'button' }, label) }));
  /** @param {string} chosen */
  const show = (chosen) => {
    views[name] = chosen;
    for (const { label, pane, button } of choices) {
      pane.hidden = label !== chosen;
      button.ariaPressed = String(label === chosen);
    }
  };
  for (const { label, button } of choices) button.addEventListener('click', () => show(label));
  show(views[name]);
  return [
    element('div', 'views', ...choices.map(({ button }) => button), aside),
    ...(ranking.notices ?? []).map(noticeBox),
    ...Object.values(panes),
  ];
}
