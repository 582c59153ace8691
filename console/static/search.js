// The search tab: runs a search whenever its form changes.

/** @import {Model, Overview, SearchReply} from './types.js' */
import { call, latestOnly } from './api.js';
import { fill, find, onSubmit } from './dom.js';
import { clearRankings, showRankings } from './rankings.js';
import { controls, form, SearchForm } from './search-form.js';
import { blankState, failureBox } from './widgets.js';

const firstTable = `CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(3));
CREATE INDEX ON docs USING bm25 (body);
CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);
INSERT INTO docs VALUES
  (1, 'How to ask for a refund', '[1,0,0]'),
  (2, 'Getting your money back', '[0.9,0.1,0]'),
  (3, 'Where is my parcel?', '[0,1,0]');`;

/** @type {SearchForm | undefined} Nothing while a table is being loaded. */
let current;
/** @type {Model[]} */
let models = [];
/** The last request, as JSON. */
let asked = '';

const run = latestOnly(form, (failure) => {
  clearRankings();
  fill(find('#search-failure'), failureBox(failure));
});

/** @param {Overview} overview */
export function openSearch(overview) {
  models = overview.models;
  form.hidden = overview.tables.length === 0;
  find('#no-tables').hidden = !form.hidden;
  fill(find('#no-tables'), ...blankState('Nothing to search yet',
    'This user can read no table that has text or vectors. Make one in psql, as below, or with dowse import. Then reload this page.', firstTable));
  fill(controls.table, ...overview.tables.map((name) => new Option(name, name)));
  if (!form.hidden) loadTable().then(() => controls.text.focus());
}

function loadTable() {
  current = undefined;
  return run(async (signal) => {
    current = new SearchForm(await call('table', { table: controls.table.value }, signal), models);
    await search(current, signal);
  });
}

/**
 * @param {SearchForm} searched
 * @param {AbortSignal} signal
 */
async function search(searched, signal) {
  const request = searched.request();
  asked = JSON.stringify(request);
  /** @type {SearchReply} */
  const reply = await call('search', request, signal);
  fill(find('#search-failure'));
  showRankings(reply, searched, (hit) => {
    searched.like(hit);
    form.requestSubmit();
  });
}

onSubmit(form, () => {
  const searched = current;
  if (searched) run((signal) => search(searched, signal));
  else loadTable();
});
form.addEventListener('input', () => current?.refresh());
form.addEventListener('change', ({ target }) => {
  if (target === controls.table) return void loadTable();
  if (target === controls.vectorColumn) current?.fitVectorColumn();
  if (target === controls.source && !controls.vector.hidden) controls.vector.focus();
  // Text waits for Enter, since a model's calls may be paid for.
  if (target === controls.text || target === controls.filter || target === controls.vector) return;
  // Enter in a number both changes it and submits the form, and one search will do.
  setTimeout(() => current && JSON.stringify(current.request()) !== asked && form.requestSubmit());
});
// The browser can only point at a wrong value that is in view.
form.addEventListener('invalid', ({ target }) => /** @type {Element} */ (target).closest('details')?.setAttribute('open', ''), true);
