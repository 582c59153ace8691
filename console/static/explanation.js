// Spells out how a score came about.

/** @import {Explanation, FusedExplanation, Leg, Term, TextExplanation, VectorExplanation} from './types.js' */
import { element } from './dom.js';
import { figure, table } from './widgets.js';

/** The legs of a fusion, in order, each with the class that colours it. */
export const legs = [{ name: 'BM25', colour: 'bm25' }, { name: 'Vector', colour: 'vector' }];

/**
 * @param {Explanation} explanation
 * @returns {HTMLElement[]}
 */
export function explain(explanation) {
  if ('legs' in explanation) return explainFusion(explanation);
  return 'terms' in explanation ? explainText(explanation) : explainVector(explanation);
}

/** @param {TextExplanation} explanation */
function explainText({ terms }) {
  if (!terms?.length) return [element('p', '', 'No term adds to the score.')];
  /** @param {Term} t */
  const place = (t) => `In ${t.column}${t.bigram ? "'s bigrams" : ''}, where N is ${t.N} and avgdl ${t.avgdl.toFixed(1)}`;
  const tables = [...new Set(terms.map(place))].map((caption) => {
    const made = table(['term', 'adds', 'boost', 'idf', 'n', 'tf', 'dl'], terms.filter((t) => place(t) === caption).map((t) => [
      element('code', '', t.edits ? `${t.term}~${t.edits}` : t.term),
      t.score.toFixed(3), figure(t.boost), t.idf.toFixed(2), String(t.n), figure(t.tf), String(t.dl),
    ]));
    made.createCaption().append(caption);
    return element('div', 'scrolls', made);
  });
  const { k1, b } = terms[0];
  const bonus = terms.some((t) => t.exact_bonus) ? ', and a bonus for an exact match' : '';
  return [
    ...tables,
    element('p', 'soft', `A term in n of N rows, and tf times among this row's dl terms, adds `,
      `boost × idf × tf / (tf + k1 × (1 − b + b × dl/avgdl))${bonus}. Here k1 is ${k1} and b is ${b}.`),
  ];
}

/** @param {VectorExplanation} explanation */
function explainVector({ metric, distance, score }) {
  const d = figure(distance);
  const inverse = `1 / (1 + ${d})`;
  /** @type {Record<string, string>} */
  const formulas = {
    cosine: `1 − ${d} / 2`,
    l2: `1 / (1 + ${d}²)`,
    inner_product: Number(distance) < 0 ? `1 − (${d})` : inverse,
  };
  return [element('p', '', `The ${metric} distance is ${d}, which scores ${formulas[metric] ?? inverse} = ${figure(score)}.`)];
}

/** @param {FusedExplanation} fusion */
function explainFusion(fusion) {
  /** @param {Leg} leg */
  const formula = ({ weight, rank, explanation }) => {
    if (fusion.rank_constant !== undefined) return `${weight} / (${fusion.rank_constant} + ${rank})`;
    const score = figure(explanation.score);
    return `${weight} × ${fusion.normalization === 'none' ? score : `${fusion.normalization}(${score})`}`;
  };
  return fusion.legs.map((leg, i) => element('div', `leg ${legs[i].colour}`,
    element('p', '', element('strong', '', legs[i].name),
      leg ? ` adds ${formula(leg)} = ${figure(leg.contribution)}` : ' adds nothing: the row is not among those that it passed on.'),
    ...(leg ? explain(leg.explanation) : [])));
}
