-- Roles, grants and policies of each kind that a dump must carry.
CREATE ROLE staff;
CREATE ROLE "App Admin" LOGIN CREATEDB CREATEROLE BYPASSRLS NOINHERIT CONNECTION LIMIT 4 VALID UNTIL '2100-01-01 00:00+00';
CREATE USER ann PASSWORD 'her secret' IN ROLE staff, pg_monitor;
GRANT staff TO "App Admin" WITH ADMIN OPTION;
COMMENT ON ROLE staff IS 'everyone here';
ALTER ROLE ann SET app.tenant = 1;

CREATE SCHEMA app AUTHORIZATION "App Admin";
GRANT USAGE ON SCHEMA app TO staff;
GRANT CREATE ON SCHEMA public TO staff;
ALTER DEFAULT PRIVILEGES FOR ROLE "App Admin" IN SCHEMA app GRANT SELECT ON TABLES TO staff;
ALTER DEFAULT PRIVILEGES FOR ROLE ann REVOKE USAGE ON TYPES FROM PUBLIC;
REVOKE EXECUTE ON FUNCTION md5(text) FROM PUBLIC;

SET ROLE "App Admin";
CREATE TABLE app.docs (id serial PRIMARY KEY, tenant int, body text);
CREATE TABLE app.members (name name, team int);
INSERT INTO app.docs (tenant, body) VALUES (1, 'first'), (2, 'second'), (3, 'third');
INSERT INTO app.members VALUES ('ann', 2);
GRANT INSERT (tenant, body), UPDATE (body) ON app.docs TO ann WITH GRANT OPTION;
GRANT USAGE ON SEQUENCE app.docs_id_seq TO PUBLIC;
ALTER TABLE app.docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON app.docs TO staff USING (tenant = current_setting('app.tenant')::int) WITH CHECK (current_user <> 'nobody');
CREATE POLICY shared ON app.docs FOR SELECT USING (EXISTS (SELECT FROM app.members WHERE name = current_user AND team = tenant));
CREATE POLICY short ON app.docs AS RESTRICTIVE FOR INSERT WITH CHECK (length(body) < 100);
COMMENT ON POLICY own ON app.docs IS 'by tenant';
ALTER TABLE app.docs RENAME tenant TO org;
CREATE VIEW app.titles WITH (security_invoker = true, security_barrier) AS SELECT body FROM app.docs;
RESET ROLE;
