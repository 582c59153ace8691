"""asyncpg lets the server infer every type, reads the catalog to decode it, and is binary both ways."""

import unittest

import asyncpg
from pgvector.asyncpg import register_vector

from example import DOCS, FILTERED, HYBRID, QUERY, SCHEMA, URL, WORD, scored

NEAREST = "SELECT id, v <=> $1 FROM docs WHERE tenant = ANY($2::bigint[]) ORDER BY v <=> $1 LIMIT $3"
FUSED = "SELECT id, score, ranks FROM docs, RRF(MATCH(body, $1), KNN(v, $2, $3))"


class Asyncpg(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        self.pool = await asyncpg.create_pool(URL, min_size=1, max_size=1, init=register_vector)
        self.addAsyncCleanup(self.pool.close)
        rows = [tuple(d.values()) for d in DOCS]
        await self.pool.execute(SCHEMA)
        await self.pool.executemany("INSERT INTO docs VALUES ($1, $2, $3, $4)", rows[:2])
        await self.pool.copy_records_to_table("docs", records=rows[2:])

    async def test_searches(self) -> None:
        self.assertEqual(scored(await self.pool.fetch(NEAREST, QUERY, [2], 5)), FILTERED)
        rows = await self.pool.fetch(FUSED, WORD, QUERY, 2)
        self.assertEqual(scored(rows), HYBRID)
        self.assertEqual([row["ranks"] for row in rows], [[2, 1], [1, None], [None, 2]])

    async def test_rollback(self) -> None:
        async with self.pool.acquire() as conn:
            with self.assertRaises(asyncpg.DataError):
                async with conn.transaction():
                    self.assertEqual(await conn.execute("DELETE FROM docs WHERE tenant = $1", 1), "DELETE 2")
                    await conn.execute("UPDATE docs SET v = $1", [1, 2])
            async with conn.transaction():
                rows = [row async for row in conn.cursor(FUSED, WORD, QUERY, 2, prefetch=2)]
        self.assertEqual(scored(rows), HYBRID)

    async def test_statement_outlives_a_new_column(self) -> None:
        select = "SELECT * FROM docs WHERE id = $1"
        self.assertEqual(len(await self.pool.fetchrow(select, "A")), 4)
        await self.pool.execute("ALTER TABLE docs ADD lang text DEFAULT 'ko'")
        self.assertEqual((await self.pool.fetchrow(select, "A"))["lang"], "ko")

    async def test_enum_is_introspected(self) -> None:
        await self.pool.execute("CREATE TYPE shade AS ENUM ('light', 'dark')")
        self.assertEqual(await self.pool.fetchval("SELECT $1::shade[]", ["dark"]), ["dark"])
        await self.pool.execute("DROP TYPE shade")
