import assert from 'node:assert/strict';
import test from 'node:test';
import pg from 'pg';
import Cursor from 'pg-cursor';
import pgvector from 'pgvector/pg';
import postgres from 'postgres';
import { docs, filtered, hybrid, query, schema, scored, url, word } from './example.js';

test('node-postgres', async (t) => {
  const client = new pg.Client(url);
  await client.connect();
  t.after(() => client.end());
  await client.query(schema);
  await pgvector.registerTypes(client);
  for (const { id, tenant, body, v } of docs) {
    await client.query({ name: 'add', text: 'INSERT INTO docs VALUES ($1, $2, $3, $4)' }, [id, tenant, body, pgvector.toSql(v)]);
  }
  assert.deepEqual((await client.query('SELECT * FROM docs ORDER BY id')).rows, docs);

  const nearest = 'SELECT id, v <=> $1 AS score FROM docs WHERE tenant = ANY($2) ORDER BY score LIMIT $3';
  assert.deepEqual(scored((await client.query(nearest, [query, [2], 5])).rows), filtered);

  await client.query('BEGIN');
  assert.equal((await client.query('DELETE FROM docs WHERE tenant = $1', [1])).rowCount, 2);
  await assert.rejects(client.query('UPDATE docs SET v = $1', ['[1,2]']), { code: '22000' });
  await client.query('ROLLBACK');

  const cursor = client.query(new Cursor('SELECT id, score FROM docs, RRF(MATCH(body, $1), KNN(v, $2, $3))', [word, query, 2]));
  assert.deepEqual(scored(await cursor.read(2)), hybrid.slice(0, 2));
  assert.deepEqual(scored(await cursor.read(2)), hybrid.slice(2));
  await cursor.close();
});

test('postgres.js', async (t) => {
  const sql = postgres(url, { max: 2, onnotice() {} });
  t.after(() => sql.end());
  await sql.unsafe(schema);
  await sql`INSERT INTO docs ${sql(docs.map((doc) => ({ ...doc, v: pgvector.toSql(doc.v) })))}`;

  const nearest = sql`SELECT id, v <=> ${query} AS score FROM docs WHERE tenant = ANY(${[2]}) ORDER BY score LIMIT ${5}`;
  assert.deepEqual(scored(await nearest), filtered);

  const fuse = (on) => on`SELECT id, score FROM docs, RRF(MATCH(body, ${word}), KNN(v, ${query}, ${2}))`;
  const undo = new Error('undo');
  await assert.rejects(sql.begin(async (tx) => {
    await tx`DELETE FROM docs WHERE id = ${'B'}`;
    await assert.rejects(tx.savepoint((inner) => inner`INSERT INTO docs VALUES ('A', 1)`), { code: '23505' });
    assert.deepEqual((await fuse(tx)).map((row) => row.id), ['A', 'C']);
    throw undo;
  }), undo);

  const pages = [];
  for await (const page of fuse(sql).cursor(2)) pages.push(scored(page));
  assert.deepEqual(pages, [hybrid.slice(0, 2), hybrid.slice(2)]);

  // The driver prepares again when the server says that a statement is stale.
  const first = async () => (await sql`SELECT * FROM docs WHERE id = ${'A'}`)[0];
  assert.equal((await first()).lang, undefined);
  await sql`ALTER TABLE docs ADD lang text DEFAULT 'ko'`;
  assert.equal((await first()).lang, 'ko');
});
