
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA app;

ALTER SCHEMA app OWNER TO dowse;

COMMENT ON SCHEMA app IS 'the app';

CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;

COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';

CREATE TYPE app.feeling AS ENUM (
    'blue',
    'ok'
);

ALTER TYPE app.feeling OWNER TO dowse;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.users (
    id integer NOT NULL,
    "Name" character varying(20) NOT NULL,
    mood app.feeling DEFAULT 'ok'::app.feeling,
    moods app.feeling[],
    age smallint,
    twice integer GENERATED ALWAYS AS ((age * 2)) STORED,
    at timestamp with time zone DEFAULT now(),
    price numeric(8,2) DEFAULT 0,
    kind character varying(5) DEFAULT 'a'::character varying,
    CONSTRAINT users_age_check CHECK (((age > 0) AND (age < 200))),
    CONSTRAINT users_kind_check CHECK (((kind)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])))
);

ALTER TABLE public.users OWNER TO dowse;

COMMENT ON TABLE public.users IS 'people';

COMMENT ON COLUMN public.users.age IS 'years';

COMMENT ON CONSTRAINT users_age_check ON public.users IS 'sane';

CREATE VIEW public.adults AS
 SELECT id,
    "Name",
    mood,
    moods,
    age,
    twice,
    at,
    price,
    kind
   FROM public.users
  WHERE (age > 17);

ALTER VIEW public.adults OWNER TO dowse;

CREATE VIEW app.a_names AS
 SELECT "Name" AS who
   FROM public.adults;

ALTER VIEW app.a_names OWNER TO dowse;

CREATE TABLE app.docs (
    id bigint NOT NULL,
    owner integer,
    body text,
    meta jsonb DEFAULT '{}'::jsonb
)
WITH (fillfactor='70');

ALTER TABLE app.docs OWNER TO dowse;

CREATE SEQUENCE app.docs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE app.docs_id_seq OWNER TO dowse;

ALTER SEQUENCE app.docs_id_seq OWNED BY app.docs.id;

CREATE SEQUENCE public.tickets
    START WITH 10
    INCREMENT BY 5
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE;

ALTER SEQUENCE public.tickets OWNER TO dowse;

CREATE TABLE public."Odd ""one""" (
    "select" integer DEFAULT '-1'::integer,
    "한 글" character(2) DEFAULT 'a'::bpchar,
    f real DEFAULT 1.5,
    big bigint DEFAULT 7,
    day date DEFAULT CURRENT_DATE,
    span interval DEFAULT '1 day'::interval,
    bits bit(2) DEFAULT '10'::"bit",
    list character varying(3)[] DEFAULT ARRAY['a'::text],
    quote text DEFAULT 'it''s \'::text,
    ticket integer DEFAULT nextval('public.tickets'::regclass),
    CONSTRAINT "Odd ""one""_check" CHECK (
CASE
    WHEN (f > (0)::double precision) THEN (quote ~~ 'i%'::text)
    ELSE (quote <> ALL (ARRAY['x'::text, 'y'::text]))
END),
    CONSTRAINT "Odd ""one""_check1" CHECK (((EXTRACT(year FROM day) > (1999)::numeric) AND (((list[1])::text <> 'z'::text) IS TRUE))),
    CONSTRAINT "Odd ""one""_quote_check" CHECK ((NULLIF(((((length(quote) + 1) + 2) + 3) + 4), 0) IS DISTINCT FROM 3)),
    CONSTRAINT "Odd ""one""_select_check" CHECK (((("select" >= '-5'::integer) AND ("select" <= 5)) OR ("select" IS NULL)))
);

ALTER TABLE public."Odd ""one""" OWNER TO dowse;

CREATE VIEW public.grouped AS
SELECT
    NULL::uuid AS id,
    NULL::text AS body,
    NULL::bigint AS count;

ALTER VIEW public.grouped OWNER TO dowse;

CREATE TABLE public.items (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    body text,
    v public.vector(3),
    h public.halfvec(3),
    s public.sparsevec(5),
    b bit(3),
    meta jsonb,
    free public.vector,
    tags text[] DEFAULT '{}'::text[],
    CONSTRAINT items_free_check CHECK ((public.vector_dims(free) = 3))
);

ALTER TABLE public.items OWNER TO dowse;

CREATE VIEW public.near AS
 SELECT id,
    (v OPERATOR(public.<=>) '[1,0,0]'::public.vector) AS d
   FROM public.items
  ORDER BY (v OPERATOR(public.<=>) '[1,0,0]'::public.vector)
 LIMIT 3;

ALTER VIEW public.near OWNER TO dowse;

CREATE TABLE public.new (
    first integer,
    b app.feeling,
    c integer,
    a integer DEFAULT 9
);

ALTER TABLE public.new OWNER TO dowse;

CREATE VIEW public.pinned AS
 SELECT first AS a,
    b,
    c,
    'public.new'::regclass AS source
   FROM public.new
  WHERE (b = 'blue'::app.feeling);

ALTER VIEW public.pinned OWNER TO dowse;

CREATE VIEW public.renamed AS
 SELECT first AS x
   FROM public.new
  ORDER BY first;

ALTER VIEW public.renamed OWNER TO dowse;

ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE ONLY app.docs ALTER COLUMN id SET DEFAULT nextval('app.docs_id_seq'::regclass);

COPY app.docs (id, owner, body, meta) FROM stdin;
1	1	환불 문의	{}
\.

COPY public."Odd ""one""" ("select", "한 글", f, big, day, span, bits, list, quote, ticket) FROM stdin;
1	a 	1.5	7	2020-01-01	1 day	10	{a}	it's \\	10
\.

COPY public.items (id, body, v, h, s, b, meta, free, tags) FROM stdin;
2ab6adac-8279-491c-a885-06583d4cffda	a	[1,0,0]	[1,0,0]	{1:1}/5	101	{"a": 1}	[1,2,3]	{}
\.

COPY public.new (first, b, c, a) FROM stdin;
1	blue	3	9
\.

COPY public.users (id, "Name", mood, moods, age, at, price, kind) FROM stdin;
1	ann	ok	\N	30	2020-01-01 00:00:00+00	0.00	a
\.

SELECT pg_catalog.setval('app.docs_id_seq', 1, true);

SELECT pg_catalog.setval('public.tickets', 10, true);

SELECT pg_catalog.setval('public.users_id_seq', 1, true);

ALTER TABLE ONLY app.docs
    ADD CONSTRAINT docs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public."Odd ""one"""
    ADD CONSTRAINT "Odd ""one""_big_f_key" UNIQUE NULLS NOT DISTINCT (big, f);

ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);

ALTER TABLE public."Odd ""one"""
    ADD CONSTRAINT later CHECK ((big > 100)) NOT VALID;

ALTER TABLE ONLY public.users
    ADD CONSTRAINT "users_Name_key" UNIQUE ("Name");

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

CREATE INDEX docs_expr_lower_owner_id_idx ON app.docs USING btree (((meta ->> 'k'::text)), lower(body) DESC, owner NULLS FIRST) INCLUDE (id) WHERE (owner > 0);

CREATE INDEX "Odd ""one""_coalesce_big_greatest_expr_substring_idx" ON public."Odd ""one""" USING btree (COALESCE(big, (0)::bigint), ((big)::text), GREATEST(f, (1)::real), ((quote || 'x'::text)), SUBSTRING(quote FROM 2));

CREATE INDEX items_binary_quantize_idx ON public.items USING hnsw (((public.binary_quantize(v))::bit(3)) public.bit_hamming_ops) WHERE (body <> ''::text);

CREATE INDEX items_body_idx ON public.items USING btree (body text_pattern_ops);

CREATE INDEX items_free_idx ON public.items USING hnsw (((free)::public.halfvec(3)) public.halfvec_l2_ops);

CREATE INDEX items_v_idx ON public.items USING hnsw (v public.vector_cosine_ops) WITH (m='8', ef_construction='32');

CREATE INDEX items_v_idx1 ON public.items USING ivfflat (v) WITH (lists='1');

CREATE OR REPLACE VIEW public.grouped AS
 SELECT id,
    body,
    count(*) AS count
   FROM public.items i
  GROUP BY id;

ALTER TABLE ONLY app.docs
    ADD CONSTRAINT docs_owner_fkey FOREIGN KEY (owner) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public."Odd ""one"""
    ADD CONSTRAINT "Odd ""one""_select_fkey" FOREIGN KEY ("select") REFERENCES public.users(id) MATCH FULL ON UPDATE SET NULL DEFERRABLE INITIALLY DEFERRED;

