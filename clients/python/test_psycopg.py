"""psycopg 3 declares parameter types and mixes formats; psycopg2 writes values into the text."""

import threading
import unittest

import numpy as np
import pgvector.psycopg
import pgvector.psycopg2
import psycopg
import psycopg2
import psycopg2.extras
from pgvector import Bit, HalfVector, SparseVector

from example import DOCS, FILTERED, HYBRID, QUERY, SCHEMA, URL, WORD, scored

INSERT = "INSERT INTO docs VALUES (%s, %s, %s, %s)"
NEAREST = "SELECT id, v <=> %s AS distance FROM docs WHERE tenant = ANY(%s) ORDER BY distance LIMIT %s"
FUSED = "SELECT id, score FROM docs, RRF(MATCH(body, %s), KNN(v, %s, %s))"
ROWS = [(d["id"], d["tenant"], d["body"], np.array(d["v"], dtype=np.float32)) for d in DOCS]
VECTOR = np.array(QUERY)


class Psycopg3(unittest.TestCase):
    def setUp(self) -> None:
        self.conn = psycopg.connect(URL)
        self.addCleanup(self.conn.close)
        self.conn.execute(SCHEMA)
        pgvector.psycopg.register_vector(self.conn)
        self.conn.cursor().executemany(INSERT, ROWS[:2])
        with self.conn.cursor().copy("COPY docs FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["text", "int4", "text", "vector"])
            for row in ROWS[2:]:
                copy.write_row(row)
        self.conn.commit()

    def test_searches(self) -> None:
        for run in range(8):  # the sixth run prepares the statements
            binary = run % 2 == 1
            self.assertEqual(scored(self.conn.execute(NEAREST, (VECTOR, [2], 5), binary=binary)), FILTERED)
            self.assertEqual(scored(self.conn.execute(FUSED, (WORD, VECTOR, 2), binary=binary)), HYBRID)
        self.assertEqual(scored(self.conn.execute(FUSED, (WORD, QUERY, 2))), HYBRID)

    def test_rollback(self) -> None:
        self.conn.execute("DELETE FROM docs WHERE id = %s", ("A",))
        with self.assertRaises(psycopg.errors.UniqueViolation) as caught, self.conn.transaction():
            self.conn.execute(INSERT, ROWS[1])
        self.assertEqual(caught.exception.diag.constraint_name, "docs_pkey")
        self.assertEqual([row[0] for row in self.conn.execute(FUSED, (WORD, VECTOR, 1))], ["B", "C"])
        self.conn.rollback()
        self.assertEqual(scored(self.conn.execute(FUSED, (WORD, VECTOR, 2))), HYBRID)

    def test_server_cursor(self) -> None:
        with self.conn.cursor("page") as cursor:
            cursor.execute(FUSED, (WORD, VECTOR, 2))
            self.assertEqual(scored(cursor.fetchmany(2)), HYBRID[:2])
            self.assertEqual(scored(cursor.fetchall()), HYBRID[2:])

    def test_other_vector_types(self) -> None:
        values = (HalfVector([1, 0.5]), SparseVector([0, 2, 0]), Bit("101"))
        for binary in (False, True):
            row = self.conn.execute("SELECT %b, %b, %b::text", values, binary=binary).fetchall()
            self.assertEqual(row, [(values[0], values[1], "101")])

    def test_cancel(self) -> None:
        threading.Timer(1, self.conn.cancel).start()
        with self.assertRaises(psycopg.errors.QueryCanceled):
            self.conn.execute("SELECT pg_sleep(60)")


class Psycopg2(unittest.TestCase):
    def setUp(self) -> None:
        self.conn = psycopg2.connect(URL)
        self.addCleanup(self.conn.close)
        self.cursor = self.conn.cursor()
        self.cursor.execute(SCHEMA)
        pgvector.psycopg2.register_vector(self.conn)
        psycopg2.extras.execute_values(self.cursor, "INSERT INTO docs VALUES %s", ROWS[:2])
        self.cursor.executemany(INSERT, [tuple(d.values()) for d in DOCS[2:]])
        self.conn.commit()

    def test_searches(self) -> None:
        self.cursor.execute(NEAREST, (VECTOR, [2], 5))
        self.assertEqual(scored(self.cursor), FILTERED)
        with self.conn.cursor("page") as cursor:
            cursor.itersize = 2
            cursor.execute(FUSED, (WORD, QUERY, 2))
            self.assertEqual(scored(cursor), HYBRID)

    def test_rollback(self) -> None:
        self.cursor.execute("UPDATE docs SET v = %s RETURNING v", (VECTOR,))
        self.assertEqual([row[0].tolist() for row in self.cursor], [QUERY] * 4)
        self.conn.rollback()
        self.cursor.execute(FUSED, (WORD, VECTOR, 2))
        self.assertEqual(scored(self.cursor), HYBRID)
