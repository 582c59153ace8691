"""SQLAlchemy's ORM on its three drivers, and Alembic's comparison of a model with the catalog."""

import asyncio
import enum
import unittest
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from pgvector.sqlalchemy import HALFVEC, VECTOR
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, insert
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

from example import DOCS, FILTERED, HYBRID, QUERY, URL, WORD, scored

SCHEMA = "orm"


class Base(DeclarativeBase):
    metadata = sa.MetaData()


class Plan(enum.Enum):
    free = 1
    paid = 2


class Tenant(Base):
    __tablename__ = "tenants"
    __table_args__ = (sa.CheckConstraint("credit >= 0", name="solvent"), {"comment": "customers"})
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(40), unique=True, comment="as billed")
    plan: Mapped[Plan] = mapped_column(server_default="free")
    credit: Mapped[Decimal] = mapped_column(sa.Numeric(10, 2), server_default="0")
    token: Mapped[uuid.UUID] = mapped_column(server_default=sa.func.gen_random_uuid())
    created: Mapped[datetime] = mapped_column(sa.DateTime(timezone=True), server_default=sa.func.now())
    chunks: Mapped[list["Chunk"]] = relationship(passive_deletes=True)


class Chunk(Base):
    __tablename__ = "chunks"
    id: Mapped[int] = mapped_column(sa.BigInteger, sa.Identity(), primary_key=True)
    key: Mapped[str] = mapped_column(sa.Text, unique=True)
    tenant: Mapped[int] = mapped_column(sa.ForeignKey("tenants.id", ondelete="CASCADE"), index=True)
    body: Mapped[str] = mapped_column(sa.Text)
    size: Mapped[int] = mapped_column(sa.Computed("length(body)", persisted=True))
    tags: Mapped[list[str] | None] = mapped_column(ARRAY(sa.Text))
    meta: Mapped[dict[str, Any]] = mapped_column(JSONB)
    v: Mapped[Any] = mapped_column(VECTOR(3))
    half: Mapped[Any | None] = mapped_column(HALFVEC(3))


sa.Index("chunks_words", Chunk.body, postgresql_using="bm25")
sa.Index("chunks_near", Chunk.v, postgresql_using="hnsw", postgresql_ops={"v": "vector_cosine_ops"},
         postgresql_with={"m": 16, "ef_construction": 64})
sa.Index("chunks_recent", Chunk.tenant, Chunk.id.desc(), postgresql_where=Chunk.size > 0)
sa.Index("chunks_folded", sa.func.lower(Chunk.key), unique=True)


def url(driver: str) -> sa.URL:
    return sa.make_url(URL).set(drivername=f"postgresql+{driver}")


def create_schema(conn: sa.Connection) -> None:
    """Makes the model's tables in a schema that holds nothing else."""
    conn.execute(sa.schema.DropSchema(SCHEMA, cascade=True, if_exists=True))
    conn.execute(sa.schema.CreateSchema(SCHEMA))
    conn.execute(sa.text(f"SET search_path = {SCHEMA}, public"))
    Base.metadata.create_all(conn)
    conn.commit()


class Orm(unittest.TestCase):
    def check(self, conn: sa.Connection) -> None:
        create_schema(conn)
        session = Session(conn)
        session.add_all([Tenant(name="first"), Tenant(name="second", plan=Plan.paid)])
        session.flush()
        session.add_all(Chunk(key=d["id"], tenant=d["tenant"], body=d["body"], v=d["v"], tags=["a"],
                              meta={"source": {"tenant": d["tenant"]}}) for d in DOCS)
        session.commit()

        distance = Chunk.v.cosine_distance(QUERY)
        nearest = sa.select(Chunk.key, distance).order_by(distance).limit(5)
        for condition in (
            Chunk.meta.contains({"source": {"tenant": 2}}),
            Chunk.meta["source"]["tenant"].as_integer() == 2,
            Chunk.tenant.in_(sa.select(Tenant.id).where(Tenant.plan == Plan.paid)),
        ):
            self.assertEqual(scored(session.execute(nearest.where(condition))), FILTERED)

        legs = sa.func.match(Chunk.body, WORD), sa.func.knn(Chunk.v, sa.literal(QUERY, VECTOR(3)), 2)
        found = sa.func.rrf(*legs).table_valued("score", joins_implicitly=True)
        fused = sa.select(Chunk.key, found.c.score)
        self.assertEqual(scored(session.execute(fused)), HYBRID)

        upsert = insert(Chunk).values(key="D", tenant=2, body="new", v=QUERY, meta={})
        upsert = upsert.on_conflict_do_update(index_elements=["key"], set_={"body": upsert.excluded.body})
        self.assertEqual(session.scalar(upsert.returning(Chunk.size)), 3)
        session.delete(session.get_one(Tenant, 1))
        self.assertEqual(session.scalar(sa.select(sa.func.count(Chunk.id))), 2)
        session.rollback()
        self.assertEqual(scored(session.execute(fused)), HYBRID)
        session.close()

    def test_blocking_drivers(self) -> None:
        for driver in ("psycopg", "psycopg2"):
            engine = sa.create_engine(url(driver), pool_pre_ping=True)
            self.addCleanup(engine.dispose)
            engine.connect().close()  # so that the next checkout pings
            with self.subTest(driver), engine.connect() as conn:
                self.check(conn)

    def test_asyncpg(self) -> None:
        async def run() -> None:
            async with create_async_engine(url("asyncpg"), poolclass=sa.NullPool).connect() as conn:
                await conn.run_sync(self.check)

        asyncio.run(run())


class Alembic(unittest.TestCase):
    def test_autogenerate(self) -> None:
        with sa.create_engine(url("psycopg"), poolclass=sa.NullPool).connect() as conn:
            create_schema(conn)
            context = MigrationContext.configure(conn, opts={
                "compare_server_default": True,
                "include_name": lambda name, kind, _: kind != "table" or name in Base.metadata.tables,
            })
            self.assertEqual(compare_metadata(context, Base.metadata), [])

            conn.execute(insert(Tenant).values(name="first"))
            op = Operations(context)
            op.add_column("tenants", sa.Column("seats", sa.Integer, nullable=False, server_default="5"))
            op.alter_column("tenants", "seats", type_=sa.BigInteger, new_column_name="users")
            op.alter_column("tenants", "name", type_=sa.String(80))
            op.drop_index("chunks_near")
            self.assertEqual(conn.scalar(sa.text("SELECT users FROM tenants")), 5)
            changes = [c[0] if isinstance(c, list) else c for c in compare_metadata(context, Base.metadata)]
            self.assertEqual(sorted(c[0] for c in changes), ["add_index", "modify_type", "remove_column"])

            op.drop_column("tenants", "users")
            conn.rollback()
            self.assertEqual(compare_metadata(context, Base.metadata), [])
