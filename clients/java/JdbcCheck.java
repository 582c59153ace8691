import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.postgresql.util.PGobject;

/** Runs the example through the PostgreSQL JDBC driver. A wrong result throws. */
public class JdbcCheck {
    static final List<String> HYBRID = List.of("A 0.032522", "B 0.016393", "C 0.016129");

    public static void main(String[] args) throws Exception {
        var env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (Connection conn = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            expect(true, conn.isValid(60));
            conn.createStatement().execute(Files.readString(Path.of("schema.sql")));
            conn.setAutoCommit(false);
            load(conn);
            search(conn);
            rollBack(conn);
            describe(conn.getMetaData());
        }
        System.out.println("ok JDBC");
    }

    static void load(Connection conn) throws Exception {
        PreparedStatement read = conn.prepareStatement(
            "SELECT * FROM jsonb_to_recordset(?::jsonb) AS d (id text, tenant int, body text, v real[])");
        read.setString(1, Files.readString(Path.of("docs.json")));
        PreparedStatement insert = conn.prepareStatement("INSERT INTO docs VALUES (?, ?, ?, ?)", Statement.RETURN_GENERATED_KEYS);
        for (ResultSet doc = read.executeQuery(); doc.next(); insert.addBatch()) {
            for (int column = 1; column <= 4; column++) {
                insert.setObject(column, doc.getObject(column));
            }
        }
        insert.executeBatch();
        expect(List.of("A", "B", "C", "D"), rows(insert.getGeneratedKeys(), "id"));
        conn.commit();
    }

    static void search(Connection conn) throws SQLException {
        PreparedStatement nearest = conn.prepareStatement("SELECT id, v <=> ? AS d FROM docs WHERE tenant = ANY(?) ORDER BY d LIMIT ?");
        nearest.setObject(1, query());
        nearest.setObject(2, new int[] {2});
        nearest.setInt(3, 5);
        PreparedStatement fused = fused(conn);
        fused.setFetchSize(2);
        // From the sixth run the statements are prepared, and their results binary.
        for (int run = 0; run < 8; run++) {
            expect(List.of("C 0.001382", "D 1.000000"), rows(nearest.executeQuery(), "id", "d"));
            expect(HYBRID, rows(fused.executeQuery(), "id", "score"));
        }
    }

    static void rollBack(Connection conn) throws SQLException {
        expect(1, conn.createStatement().executeUpdate("DELETE FROM docs WHERE id = 'B'"));
        var savepoint = conn.setSavepoint();
        expect(3, conn.createStatement().executeUpdate("DELETE FROM docs"));
        conn.rollback(savepoint);
        expect(List.of("A", "C"), rows(fused(conn).executeQuery(), "id"));
        conn.rollback();
        expect(HYBRID, rows(fused(conn).executeQuery(), "id", "score"));
    }

    static void describe(DatabaseMetaData meta) throws SQLException {
        meta.getConnection().createStatement().execute("CREATE TABLE notes (id serial PRIMARY KEY, doc text REFERENCES docs)");
        expect(List.of("docs TABLE"), rows(meta.getTables(null, "public", "docs", null), "TABLE_NAME", "TABLE_TYPE"));
        expect(List.of("id text NO", "tenant int4 NO", "body text YES", "v vector YES"),
            rows(meta.getColumns(null, "public", "docs", "%"), "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE"));
        expect(List.of("docs_pkey id"), rows(meta.getPrimaryKeys(null, "public", "docs"), "PK_NAME", "COLUMN_NAME"));
        expect(List.of("docs_pkey id", "docs_body_idx body", "docs_v_idx v"),
            rows(meta.getIndexInfo(null, "public", "docs", false, false), "INDEX_NAME", "COLUMN_NAME"));
        expect(List.of("doc docs"), rows(meta.getImportedKeys(null, "public", "notes"), "FKCOLUMN_NAME", "PKTABLE_NAME"));
        expect(true, rows(meta.getSchemas(), "TABLE_SCHEM").contains("public"));
        expect(List.of("dowse"), rows(meta.getCatalogs(), "TABLE_CAT"));
        expect(true, rows(meta.getTypeInfo(), "TYPE_NAME").contains("vector"));
        expect(Connection.TRANSACTION_READ_COMMITTED, meta.getDefaultTransactionIsolation());
        expect(63, meta.getMaxColumnNameLength());
        expect(true, meta.getSQLKeywords().contains("vacuum"));
        var result = meta.getConnection().createStatement().executeQuery("SELECT id FROM notes").getMetaData();
        expect("notes true", result.getTableName(1) + " " + result.isAutoIncrement(1));
    }

    static PreparedStatement fused(Connection conn) throws SQLException {
        PreparedStatement fused = conn.prepareStatement("SELECT id, score FROM docs, RRF(MATCH(body, ?), KNN(v, ?, ?))");
        fused.setString(1, "환불");
        fused.setObject(2, query());
        fused.setInt(3, 2);
        return fused;
    }

    static PGobject query() throws SQLException {
        PGobject vector = new PGobject();
        vector.setType("vector");
        vector.setValue("[1,0,0]");
        return vector;
    }

    /** Joins the named columns of each row with spaces, floats to six decimals. */
    static List<String> rows(ResultSet result, String... columns) throws SQLException {
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns) {
                Object cell = result.getObject(column);
                cells.add(String.format(Locale.ROOT, cell instanceof Double ? "%.6f" : "%s", cell));
            }
            rows.add(String.join(" ", cells));
        }
        return rows;
    }

    static void expect(Object want, Object got) {
        if (!want.equals(got)) {
            throw new AssertionError("want " + want + ", got " + got);
        }
    }
}
