import assert from 'node:assert/strict';
import test from 'node:test';
import { PGVectorStore } from '@langchain/community/vectorstores/pgvector';
import { Embeddings } from '@langchain/core/embeddings';
import { url } from './example.js';

// Embeds "page 7" as the unit vector at an angle of 7 steps, so that near numbers are near
// vectors under every metric.
class AngleEmbeddings extends Embeddings {
  async embedQuery(text) {
    const angle = Number(text.split(' ')[1]) / 100;
    return [Math.cos(angle), Math.sin(angle), 0];
  }

  embedDocuments(texts) {
    return Promise.all(texts.map((text) => this.embedQuery(text)));
  }
}

const pages = Array.from({ length: 200 }, (_, page) => ({
  pageContent: `page ${page}`,
  metadata: { page, shelf: `s${page % 50}`, tags: [page % 2 ? 'odd' : 'even'] },
}));
const idOf = (page) => `00000000-0000-4000-8000-${String(page).padStart(12, '0')}`;

for (const config of [
  { tableName: 'by_cosine', distanceStrategy: 'cosine' },
  { tableName: 'by_product', distanceStrategy: 'innerProduct', collectionTableName: 'collections', collectionName: 'manual' },
  { tableName: 'by_length', distanceStrategy: 'euclidean', dimensions: 3 },
]) {
  test(`LangChain's PGVectorStore, ${config.distanceStrategy}`, async (t) => {
    const start = async () => {
      const store = await PGVectorStore.initialize(new AngleEmbeddings({}), { ...config, postgresConnectionOptions: { connectionString: url } });
      t.after(() => store.end());
      return store;
    };
    let store = await start();
    const search = async (k, filter) => (await store.similaritySearch('page 10.2', k, filter)).map((doc) => doc.metadata.page);

    await store.addDocuments(pages.slice(0, 100), { ids: pages.slice(0, 100).map((doc) => idOf(doc.metadata.page)) });
    // The store only logs a failure to index, so look for the index.
    await store.createHnswIndex({ dimensions: 3, namespace: config.tableName });
    const indexes = await store.pool.query("SELECT 1 FROM pg_indexes WHERE tablename = $1 AND indexdef LIKE '%USING hnsw%'", [config.tableName]);
    assert.equal(indexes.rowCount, 1);
    await store.addDocuments(pages.slice(100));

    assert.deepEqual(await search(3), [10, 11, 9]);
    assert.equal((await search(150)).length, 150);
    assert.deepEqual(await search(3, { shelf: 's7' }), [7, 57, 107]);
    assert.deepEqual(await search(3, { shelf: { in: ['s1', 's2'] } }), [2, 1, 51]);
    assert.deepEqual(await search(2, { shelf: { notIn: ['s10', 's11'] } }), [9, 12]);
    assert.deepEqual(await search(2, { page: { gt: 150 } }), [151, 152]);
    assert.deepEqual(await search(2, { tags: { arrayContains: ['odd'] } }), [11, 9]);

    await store.delete({ ids: [idOf(10)] });
    await store.delete({ filter: { shelf: 's11' } });
    store = await start();
    assert.deepEqual(await search(3), [9, 12, 8]);
  });
}
