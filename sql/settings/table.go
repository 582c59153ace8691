package settings

import (
	"math"
	"strconv"

	"dowse/sql/password"
)

// Version is dowse's own version.
const Version = "0.1.0"

const noEffect = "Accepted for compatibility; has no effect."

var isolationLevels = []string{"serializable", "repeatable read", "read committed", "read uncommitted"}

// messageLevels are in rising order of severity.
var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}

// all declares every setting.
var all = []*Setting{
	text("application_name", "", "The client's name for itself.").reported().checked(asciiName),
	text("search_path", `"$user", public`, "The schemas in which unqualified names are looked up.").checked(nameList),
	text("TimeZone", "UTC", "The time zone in which timestamps are shown and read.").reported().checked(timeZone),
	choice("client_min_messages", "notice", "The least severe notice that is sent.", messageLevels...),
	text("default_text_search_config", "pg_catalog.english", "The configuration of text search functions that name none.").checked(searchConfig),

	choice("default_transaction_isolation", "read committed", "The isolation level of each new transaction.", isolationLevels...).only(isolationLevels[1:]...),
	boolean("default_transaction_read_only", "off", "Whether each new transaction is read-only.").reported(),
	boolean("default_transaction_deferrable", "off", noEffect),
	choice("transaction_isolation", "read committed", "The current transaction's isolation level.", isolationLevels...).only(isolationLevels[1:]...),
	boolean("transaction_read_only", "off", "Whether the current transaction is read-only."),
	boolean("transaction_deferrable", "off", noEffect),

	timeout("statement_timeout", "The longest that a statement may run."),
	timeout("lock_timeout", "The longest that a statement may wait for a lock."),
	timeout("transaction_timeout", "The longest that a transaction may last before its connection is closed."),
	timeout("idle_in_transaction_session_timeout", "The longest that a connection may idle in a transaction."),
	declare("integer", "log_min_duration_statement", "-1", "The server logs each statement that takes this long. -1 logs none.").
		checked(number(-1, math.MaxInt32, timeUnits)).privileged(),
	timeout("idle_session_timeout", "The longest that a connection may idle outside a transaction."),

	integer("hnsw.ef_search", "auto", "How many candidates a vector search keeps; auto searches until the index's target recall is met.", 1, 1000),
	// A search always goes on until it has its rows, which is what these ask for.
	choice("hnsw.iterative_scan", "off", noEffect, "off", "relaxed_order", "strict_order"),
	integer("hnsw.max_scan_tuples", "20000", noEffect, 1, math.MaxInt32),
	decimal("hnsw.scan_mem_multiplier", "1", noEffect, 1, 1000),
	integer("ivfflat.probes", "1", noEffect, 1, 32768),
	choice("ivfflat.iterative_scan", "off", noEffect, "off", "relaxed_order"),
	integer("ivfflat.max_probes", "32768", noEffect, 1, 32768),

	// Other values of these would change results, so they are refused.
	text("client_encoding", "UTF8", "The client's character set.").reported().checked(encoding).only("UTF8", "SQL_ASCII"),
	text("DateStyle", "ISO, MDY", "How dates are shown and read.").reported().checked(dateStyle).only("ISO, MDY"),
	choice("IntervalStyle", "postgres", "How intervals are shown.", "postgres", "postgres_verbose", "sql_standard", "iso_8601").reported().only("postgres", "iso_8601"),
	integer("extra_float_digits", "1", "Above 0, floats are shown in their shortest exact form.", -15, 3).only("1", "2", "3"),
	choice("bytea_output", "hex", "How bytea is shown.", "escape", "hex").only("hex"),
	boolean("standard_conforming_strings", "on", "Whether a backslash in a string is an ordinary character.").reported().only("on"),
	boolean("array_nulls", "on", "Whether NULL in an array's text is a null value.").only("on"),
	boolean("transform_null_equals", "off", "Whether = NULL means IS NULL.").only("off"),
	boolean("default_with_oids", "off", "Whether new tables have OIDs.").only("off"),
	text("default_tablespace", "", "Where new tables are stored.").only("", "pg_default"),
	text("default_table_access_method", "heap", "How new tables are stored.").only("heap"),
	choice("session_replication_role", "origin", "Whether foreign keys are enforced.", "origin", "replica", "local").only("origin", "local").privileged(),
	choice("password_encryption", "scram-sha-256", "How passwords are hashed.", "md5", "scram-sha-256").only("scram-sha-256"),
	text("lc_messages", "C", "The language of messages.").only("C").privileged(),
	text("lc_monetary", "C", "How to_char writes money.").only("C"),
	text("lc_numeric", "C", "How to_char writes numbers.").only("C"),
	text("lc_time", "C", "The language of to_char's months and days.").only("C"),
	text("role", "none", "The role whose privileges are in force."),
	text("session_authorization", "", "The session's user.").reported(),

	choice("synchronous_commit", "on", "Commits are always durable, whatever the value.", "local", "remote_write", "remote_apply", "on", "off"),
	boolean("row_security", "on", "Whether policies filter rows. If off, a query that they would filter fails."),
	boolean("check_function_bodies", "on", "Off while a dump is restored, so that no model is needed."),
	boolean("escape_string_warning", "on", noEffect),
	boolean("synchronize_seqscans", "on", noEffect),
	choice("xmloption", "content", noEffect, "content", "document"),
	choice("plan_cache_mode", "auto", noEffect, "auto", "force_generic_plan", "force_custom_plan"),
	boolean("jit", "off", noEffect),
	boolean("enable_seqscan", "on", noEffect),
	boolean("enable_indexscan", "on", noEffect),
	boolean("enable_indexonlyscan", "on", noEffect),
	boolean("enable_bitmapscan", "on", noEffect),
	boolean("enable_sort", "on", noEffect),
	boolean("enable_hashagg", "on", noEffect),
	boolean("enable_hashjoin", "on", noEffect),
	boolean("enable_mergejoin", "on", noEffect),
	boolean("enable_nestloop", "on", noEffect),
	decimal("random_page_cost", "4", noEffect, 0, math.MaxFloat64),
	size("work_mem", "4MB", noEffect),
	size("maintenance_work_mem", "64MB", noEffect),
	size("effective_cache_size", "4GB", noEffect),
	integer("max_parallel_workers", "8", noEffect, 0, 1024),
	integer("max_parallel_workers_per_gather", "2", noEffect, 0, 1024),
	integer("max_parallel_maintenance_workers", "2", noEffect, 0, 1024),

	text("server_version", "15.0 (dowse "+Version+")", "The PostgreSQL version that the server stands in for.").reported().fixed(),
	text("server_version_num", "150000", "The same version, as a number.").fixed(),
	text("server_encoding", "UTF8", "The character set of stored text.").reported().fixed(),
	text("lc_collate", "C", "Text sorts by its bytes.").fixed(),
	text("lc_ctype", "C.UTF-8", "Letters and their cases are Unicode's.").fixed(),
	boolean("integer_datetimes", "on", "Whether times are integers.").reported().fixed(),
	boolean("in_hot_standby", "off", "Whether the server is a replica.").reported().fixed(),
	boolean("is_superuser", "off", "Whether the user is a superuser.").reported().fixed(),
	text("scram_iterations", strconv.Itoa(password.Iterations), "How many times a password is hashed.").reported().fixed(),
	text("max_connections", "", "The most connections at once.").fixed(),
	text("max_identifier_length", "63", "The most bytes in a name.").fixed(),
	text("max_index_keys", "32", "The most columns in an index.").fixed(),
}
