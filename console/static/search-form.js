// Fits the search tab's controls to a table, and reads a request from them.

/** @import {Field, Hit, Model, Table} from './types.js' */
import { element, fill, find, findForm, numberIn } from './dom.js';

export const { form, controls } = findForm('#search');

const pasted = 'pasted';
const fromRow = 'row';
const modelPrefix = 'model:';

export class SearchForm {
  /** @type {string[] | undefined} The key of the row whose vector is the query. */
  #likeRow;

  /**
   * @param {Table} table
   * @param {Model[]} models
   */
  constructor(table, models) {
    this.table = table;
    this.models = models;
    this.texts = table.fields.filter((field) => field.kind === 'text');
    // Indexed columns come first, which makes them the default.
    this.vectors = table.fields.filter((field) => field.kind === 'vector').sort((a, b) => Number(b.indexed) - Number(a.indexed));
    const indexed = this.texts.filter((field) => field.indexed);
    const chosen = indexed.length > 0 ? indexed : this.texts.filter((field) => !table.key.includes(field.name)).slice(0, 3);
    this.textControls = this.texts.map((field) => ({
      field,
      use: element('input', { type: 'checkbox', checked: chosen.includes(field) }),
      boost: element('input', { type: 'number', min: '0', step: 'any', value: '1', ariaLabel: `Boost of ${field.name}` }),
    }));
    fill(find('#text-columns'), ...this.textControls.map(({ field, use, boost }) =>
      element('span', 'text-column', element('label', { title: this.#describe(field) }, use, element('span', '', field.name)), boost)));
    fill(controls.vectorColumn, ...this.vectors.map((field) => new Option(this.#describe(field), field.name)));
    const counted = table.fields.find((field) => /^(small|big)?int(eger)?$/.test(field.type));
    controls.filter.value = '';
    controls.filter.placeholder = `e.g. ${counted ? `${counted.name} < 100` : `${table.fields[0].name} IS NOT NULL`}`;
    find('#bm25').hidden = this.texts.length === 0;
    find('#vector').hidden = this.vectors.length === 0;
    find('#fused').hidden = this.texts.length === 0 || this.vectors.length === 0;
    this.fitVectorColumn();
  }

  /** @param {Field} field */
  #describe(field) {
    return field.indexed || this.table.isView ? field.name : `${field.name} (no index)`;
  }

  /** Offers the sources and metrics that suit the chosen vector column. */
  fitVectorColumn() {
    const field = this.vectors.find(({ name }) => name === controls.vectorColumn.value);
    const isBits = !!field?.type.startsWith('bit');
    const isSparse = !!field?.type.includes('sparsevec');
    const ownModel = field?.model ? [new Option(`Model ${field.model}`, modelPrefix + field.model)] : [];
    // A model that only has the right size may not be the column's, so it is never the default.
    const otherModels = field && !field.model && !isBits && !isSparse
      ? this.models.filter(({ dimensions }) => [0, dimensions].includes(field.dimensions)) : [];
    fill(controls.source, ...ownModel, new Option('Like a row', fromRow), new Option('Pasted', pasted),
      ...otherModels.map(({ name }) => new Option(`Model ${name}`, modelPrefix + name)));
    const metrics = isBits ? ['hamming', 'jaccard'] : ['cosine', 'l2', 'inner_product', 'l1'];
    const indexed = field?.metrics ?? [];
    const offered = this.table.isView ? ['default', ...metrics] : [...new Set([...indexed, ...metrics])];
    // The first needs no argument, unless the column's indexes differ.
    fill(controls.metric, ...offered.map((metric, i) => new Option(metric, i === 0 && indexed.length < 2 ? '' : metric)));
    const example = isBits ? '0110…' : isSparse ? '{1:0.5,7:0.2}/…' : '[0.12, -0.4, …]';
    controls.vector.placeholder = field?.dimensions ? `${example} of ${field.dimensions} dimensions` : example;
    controls.vector.value = '';
    this.#likeRow = undefined;
    this.refresh();
  }

  /** Shows only the controls that apply, and the values of those that have none of their own. */
  refresh() {
    if (controls.source.value !== fromRow) this.#likeRow = undefined;
    controls.vector.hidden = controls.source.value !== pasted;
    controls.rankConstant.disabled = controls.normalization.value !== '';
    find('#query').hidden = this.texts.length === 0 && !this.#model();
    fill(find(`option[value="${fromRow}"]`, controls.source), this.#likeRow ? `Like row ${this.#likeRow.join(', ')}` : 'Like a row');
    const [ofBM25, ofVector] = weights();
    fill(find('#bm25-weight'), `BM25 ×${ofBM25}`);
    fill(find('#vector-weight'), `Vector ×${ofVector}`);
    for (const { use, boost } of this.textControls) boost.hidden = boost.disabled = !use.checked;
  }

  /** @param {Hit} hit */
  like(hit) {
    if (hit.key.length > 0) {
      this.#likeRow = hit.key;
      controls.source.value = fromRow;
    } else {
      controls.vector.value = hit.vector ?? '';
      controls.source.value = pasted;
    }
    this.refresh();
  }

  #model() {
    return controls.source.value.startsWith(modelPrefix) ? controls.source.value.slice(modelPrefix.length) : '';
  }

  /** Says what each column lacks, for when it has no ranking. */
  prompts() {
    const type = 'Type a query and press Enter.';
    const pick = 'Choose “Like this” on any row to find its neighbours.';
    return {
      bm25: this.textControls.some(({ use }) => use.checked) ? type : 'Tick a column to search.',
      vector: this.#model() ? type : controls.source.value === pasted ? 'Paste a vector and press Enter.' : pick,
      fused: 'The two rankings are fused once both are there.',
    };
  }

  request() {
    const source = controls.source.value;
    const words = ['text', 'filter', 'operator', 'syntax', 'fuzziness', 'combine', 'vectorColumn', 'metric', 'strategy', 'normalization'];
    const numbers = ['limit', 'k1', 'b', 'k', 'numCandidates', 'rankConstant', 'window'];
    return {
      ...Object.fromEntries(words.map((name) => [name, controls[name].value])),
      ...Object.fromEntries(numbers.map((name) => [name, numberIn(controls[name])])),
      table: this.table.name,
      columns: this.textControls.filter(({ use }) => use.checked).map(({ field, boost }) => ({ name: field.name, boost: numberIn(boost) })),
      vector: source === pasted ? controls.vector.value : '',
      likeRow: this.#likeRow,
      model: this.#model(),
      weights: weights(),
    };
  }
}

/** The slider shares a weight of 2 between the legs. */
function weights() {
  const tenths = controls.balance.valueAsNumber;
  return [(20 - tenths) / 10, tenths / 10];
}
