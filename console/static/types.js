// The shapes of the API's replies, for the other modules' annotations.

/**
 * @typedef {{message: string, code?: string, detail?: string, hint?: string}} Failure
 * @typedef {{name: string, dimensions: number}} Model
 * @typedef {{user: string, database: string, tables: string[], indexes: string[], models: Model[]}} Overview
 *
 * @typedef {object} Field
 * @property {string} name
 * @property {string} type
 * @property {'text' | 'vector' | 'other'} kind
 * @property {boolean} indexed
 * @property {string[]} metrics
 * @property {number} dimensions
 * @property {string} model
 */

/**
 * @typedef {{name: string, isView: boolean, key: string[], fields: Field[]}} Table
 *
 * @typedef {number | string} Score A string spells an infinity.
 * @typedef {{term: string, column: string, bigram?: boolean, score: number, boost: number, idf: number, N: number, n: number,
 *   tf: number, dl: number, avgdl: number, k1: number, b: number, edits?: number, exact_bonus?: number}} Term
 * @typedef {{score: Score, terms: Term[] | null}} TextExplanation
 * @typedef {{score: Score, metric: string, distance: Score}} VectorExplanation
 * @typedef {{rank: number, weight: number, contribution: Score, explanation: Explanation}} Leg
 * @typedef {{score: Score, legs: (Leg | null)[], rank_constant?: number, normalization?: string}} FusedExplanation
 * @typedef {TextExplanation | VectorExplanation | FusedExplanation} Explanation
 */

/**
 * @typedef {object} Hit
 * @property {number} rank
 * @property {Explanation | null} explanation
 * @property {string[]} key
 * @property {(string[] | null)[]} texts Each in pieces, of which those at odd places matched.
 * @property {(string | null)[]} values
 * @property {string | null} vector Null if the row has none, and empty if its key can stand for it.
 */

/**
 * @typedef {{sql: string, hits: Hit[] | null, plan: string, ms: number, notices: string[] | null, failure: Failure | null}} Ranking
 * @typedef {{texts: string[] | null, values: string[] | null, terms: string[] | null, matches: number, embedMs: number,
 *   bm25: Ranking | null, vector: Ranking | null, fused: Ranking | null, browse: Ranking | null}} SearchReply
 *
 * @typedef {{numCandidates: number, recall: number, p50: number, p99: number}} Point
 * @typedef {{point: Point | null, text: string, sql: string, notes: string[] | null}} Advice
 * @typedef {{curve: Point[], default: Point, advice: Advice, svg: string}} RecallReply
 */

export {};
