// The recall tab: measures an index, and shows its curve and the advice.

/** @import {Overview, RecallReply} from './types.js' */
import { call, latestOnly } from './api.js';
import { element, fill, find, findForm, numberIn, onSubmit } from './dom.js';
import { blankState, codeBox, failureBox, noticeBox, table } from './widgets.js';

const { form, controls } = findForm('#recall');
const result = find('#recall-result');
const run = latestOnly(form, (failure) => fill(result, failureBox(failure)));

/** @param {...(Node | string)} content */
const say = (...content) => fill(result, element('div', 'card blank soft', ...content));

const introduce = () => say('An index finds near rows quickly, but may miss some. Measure compares it with exact search as ',
  element('code', '', 'num_candidates'), ' grows, and recommends a setting.');

/** @param {Overview} overview */
export function openRecall({ indexes }) {
  form.hidden = indexes.length === 0;
  find('#no-indexes').hidden = !form.hidden;
  fill(find('#no-indexes'), ...blankState('No vector index to measure',
    'Without an hnsw index a vector search is exact, and misses nothing. Make one to search faster, then reload this page.',
    'CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);'));
  fill(controls.index, ...indexes.map((name) => new Option(name, name)));
  introduce();
}

controls.queryLines.addEventListener('input', () => (controls.sample.disabled = controls.queryLines.value.trim() !== ''));

onSubmit(form, () => run(async (signal) => {
  const cancel = element('button', { type: 'button', onclick: () => run(async () => introduce()) }, 'Cancel');
  say(element('p', '', 'Measuring. Each query is first answered exactly, which takes a while on a large table.'), cancel);
  show(await call('recall', {
    index: controls.index.value,
    queryLines: controls.queryLines.value.trim(),
    ...Object.fromEntries(['k', 'target', 'sample'].map((name) => [name, numberIn(controls[name])])),
  }, signal));
}));

/** @param {RecallReply} reply */
function show({ curve, default: byDefault, advice, svg }) {
  const points = [...curve, byDefault];
  const figures = table(['num_candidates', 'recall', 'p50 ms', 'p99 ms'],
    points.map((p) => [String(p.numCandidates || 'default'), p.recall.toFixed(4), p.p50.toFixed(3), p.p99.toFixed(3)]));
  figures.tBodies[0].rows[points.findIndex((p) => p.numCandidates === advice.point?.numCandidates)]?.classList.add('recommended');
  const image = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  fill(result,
    element('section', 'card advice', element('h2', '', 'Recommendation'), element('p', '', advice.text),
      !!advice.sql && codeBox(advice.sql), ...(advice.notes ?? []).map(noticeBox)),
    element('section', 'card curve',
      element('img', { src: image, alt: 'Recall against latency. The table has the same figures.' }),
      element('a', { href: image, download: 'recall.svg', className: 'small' }, 'Save as SVG')),
    element('section', 'card figures', figures));
}
