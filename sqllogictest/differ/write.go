package differ

import "fmt"

func (g *generator) transaction() {
	g.write("BEGIN%s", g.maybe(30, " ISOLATION LEVEL REPEATABLE READ"))
	g.writeAndRead()
	g.write("SAVEPOINT s")
	g.writeAndRead()
	if g.chance(60) {
		g.write("ROLLBACK TO s")
	}
	g.add(g.topQuery())
	g.write("%s", oneOf(g, "COMMIT", "ROLLBACK"))
}

// writeAndRead changes a table, then reads all that the change may have reached.
func (g *generator) writeAndRead() {
	t := oneOf(g, g.stored...)
	scope := qualified(t.name, t.columns)
	target := oneOf(g, t.columns[2:]...)
	returning := g.maybe(50, " RETURNING "+t.name+".*")
	if g.largeLeft = 0; g.chance(15) {
		g.write("UPDATE %s SET %s = %d WHERE id = %d%s", t.name, oneOf(g, "id", "k"), oneOf(g, 77, g.IntN(40), g.IntN(40)), g.IntN(25), returning)
	} else {
		g.write("%s%s", g.change(t, oneOf(g, g.stored...), target, scope), returning)
	}
	for _, other := range g.stored {
		if other.name == t.name || t.name == "t0" && !other.large {
			g.add(statement{sql: "SELECT * FROM " + other.name, writes: true})
		}
	}
}

func (g *generator) change(t, other table, target column, scope []column) string {
	value := func(scope []column) string { return canonical(target.kind, g.expr(target.kind, scope, 1)) }
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf("INSERT INTO %s VALUES %s", t.name, g.row(t, oneOf(g, 77, g.IntN(40), g.IntN(40), g.IntN(40))))
	case 1:
		return fmt.Sprintf("INSERT INTO %s VALUES %s, %s ON CONFLICT DO NOTHING", t.name, g.row(t, g.IntN(30)), g.row(t, g.IntN(30)))
	case 2:
		both := append(qualified("excluded", t.columns), scope...)
		return fmt.Sprintf("INSERT INTO %s VALUES %s, %s ON CONFLICT (id) DO UPDATE SET %s = %s%s", t.name,
			g.row(t, g.IntN(30)), g.row(t, g.IntN(30)), target.name, value(both), g.maybe(30, " WHERE "+g.expr(boolean, both, 1)))
	case 3:
		return fmt.Sprintf("DELETE FROM %s WHERE id %% 9 = %d AND %s", t.name, g.IntN(9), g.expr(boolean, scope, 2))
	case 4:
		return fmt.Sprintf("DELETE FROM %s USING %s o WHERE %[1]s.id = o.k + 10 AND o.id %% 5 = %[3]d", t.name, other.name, g.IntN(5))
	case 5:
		return fmt.Sprintf("UPDATE %s SET %s = %s FROM %s o WHERE %[1]s.k = o.id", t.name, target.name,
			value(append(qualified("o", other.columns), scope...)), other.name)
	}
	return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", t.name, target.name, value(scope), g.expr(boolean, scope, 2))
}
