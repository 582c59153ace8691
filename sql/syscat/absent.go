package syscat

import "dowse/sql/types"

// These relations list kinds of object that users cannot create in dowse. They
// are empty, so that the clients that read them find none.
func init() {
	table(2602, "pg_amop", `oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2, amoppurpose char,
		amopopr oid, amopmethod oid, amopsortfamily oid`)
	table(2603, "pg_amproc", `oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2,
		amproc regproc`)
	table(2607, "pg_conversion", `oid oid, conname name, connamespace oid, conowner oid, conforencoding int4,
		contoencoding int4, conproc regproc, condefault bool`)
	table(3466, "pg_event_trigger", `oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled char,
		evttags text[]`)
	table(2328, "pg_foreign_data_wrapper", `oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid,
		fdwacl text[], fdwoptions text[]`)
	table(1417, "pg_foreign_server", `oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text,
		srvacl text[], srvoptions text[]`)
	table(3118, "pg_foreign_table", `ftrelid oid, ftserver oid, ftoptions text[]`)
	table(2611, "pg_inherits", `inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool`)
	table(2995, "pg_largeobject_metadata", `oid oid, lomowner oid, lomacl text[]`)
	table(2753, "pg_opfamily", `oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid`)
	table(6243, "pg_parameter_acl", `oid oid, parname text, paracl text[]`)
	table(3350, "pg_partitioned_table", `partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector,
		partclass oidvector, partcollation oidvector, partexprs text`)
	table(6104, "pg_publication", `oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool,
		pubdelete bool, pubtruncate bool, pubviaroot bool`)
	table(6237, "pg_publication_namespace", `oid oid, pnpubid oid, pnnspid oid`)
	table(6106, "pg_publication_rel", `oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector`)
	table(3541, "pg_range", `rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid,
		rngcanonical regproc, rngsubdiff regproc`)
	table(3596, "pg_seclabel", `objoid oid, classoid oid, objsubid int4, provider text, label text`)
	table(1214, "pg_shdepend", `dbid oid, classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, deptype char`)
	table(3592, "pg_shseclabel", `objoid oid, classoid oid, provider text, label text`)
	table(3381, "pg_statistic_ext", `oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4,
		stxkeys int2vector, stxkind char[], stxexprs text`)
	table(6100, "pg_subscription", `oid oid, subdbid oid, subskiplsn text, subname name, subowner oid, subenabled bool,
		subbinary bool, substream bool, subtwophasestate char, subdisableonerr bool, subconninfo text, subslotname name,
		subsynccommit text, subpublications text[]`)
	table(3576, "pg_transform", `oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc`)
	table(2620, "pg_trigger", `oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, tgenabled char,
		tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, tgdeferrable bool, tginitdeferred bool,
		tgnargs int2, tgattr int2vector, tgargs bytea, tgqual text, tgoldtable name, tgnewtable name`)
	table(3600, "pg_ts_dict", `oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid, dictinitoption text`)
	table(3601, "pg_ts_parser", `oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, prsend regproc,
		prsheadline regproc, prslextype regproc`)
	table(3764, "pg_ts_template", `oid oid, tmplname name, tmplnamespace oid, tmplinit regproc, tmpllexize regproc`)
	table(1418, "pg_user_mapping", `oid oid, umuser oid, umserver oid, umoptions text[]`)
	view(SystemSchema, "pg_matviews", `schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool,
		ispopulated bool, definition text`)
	view(SystemSchema, "pg_seclabels", `objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text,
		provider text, label text`)
	view(SystemSchema, "pg_rules", `schemaname name, tablename name, rulename name, definition text`)
	view(SystemSchema, "pg_user_mappings", `umid oid, srvid oid, srvname name, umuser oid, usename name, umoptions text[]`)
	view(SystemSchema, "pg_prepared_xacts", `transaction xid, gid text, prepared timestamptz, owner name, database name`)
	view(InformationSchema, "triggers", `trigger_catalog name, trigger_schema name, trigger_name name,
		event_manipulation varchar, event_object_catalog name, event_object_schema name, event_object_table name, action_order int4,
		action_condition varchar, action_statement varchar, action_orientation varchar, action_timing varchar,
		action_reference_old_table name, action_reference_new_table name, action_reference_old_row name,
		action_reference_new_row name, created timestamptz`)

	// Each of these describes one such object, so it finds none.
	for _, declaration := range []string{
		"pg_get_triggerdef(oid, bool = false) text", "pg_get_partkeydef(oid) text", "pg_get_partition_constraintdef(oid) text",
		"pg_get_statisticsobjdef(oid) text", "pg_get_statisticsobjdef_columns(oid) text", "pg_get_function_sqlbody(oid) text",
	} {
		define(declaration, func(caller, []types.Value) any { return nil })
	}
	define("pg_tablespace_location(oid) text", func(caller, []types.Value) any { return "" })
	define("pg_relation_is_publishable(regclass) bool", func(caller, []types.Value) any { return false })
	defineRows("pg_partition_ancestors(regclass) (relid regclass) stable", func(*env, []types.Value) [][]any { return nil })
}
