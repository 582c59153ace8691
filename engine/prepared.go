package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// prepared is a statement whose parameters' types and result's columns are settled.
type prepared struct {
	statement
	params  []*types.Type
	fromSQL bool  // made by PREPARE
	bytes   int64 // that the session is charged for it
}

func newPrepared(st statement, params []*types.Type) *prepared {
	p := &prepared{statement: st, params: params}
	p.promised, p.inferParams, p.declared = true, false, make([]types.OID, len(params))
	if query := st.binding.query; query != nil {
		p.implied = query.Implied
	}
	for i, t := range params {
		p.declared[i] = t.OID
	}
	return p
}

// Prepare prepares a statement. The unnamed one replaces the last. A parameter
// whose type is declared as 0, or not at all, gets it from its context.
func (s *Session) Prepare(name, sql string, declared []types.OID) (err error) {
	defer s.endCommand(&err)
	if err := s.startCommand(); err != nil {
		return err
	}
	if name == "" {
		delete(s.prepared, name)
	}
	oids := make([]byte, 0, 32)
	for _, oid := range declared {
		oids = binary.LittleEndian.AppendUint32(oids, uint32(oid))
	}
	statements, err := s.parse(cacheKey{sql: sql, extended: true, declared: string(oids)}, declared)
	if err != nil {
		return err
	}
	if len(statements) > 1 {
		return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	if len(statements) == 0 {
		statements = []*statement{{}}
	}
	st := statements[0]
	if err := s.enter(st); err != nil {
		return err
	}
	if err := s.refresh(st); err != nil {
		return err
	}
	// Parsing cannot be interrupted, and the next command would forget the request.
	if err := s.context.Ctx.Err(); err != nil {
		return err
	}
	return s.addPrepared(name, newPrepared(*st, s.paramsOf(st)))
}

// paramsOf returns the parameters of a bound statement. One that reads none
// still takes those that were declared.
func (s *Session) paramsOf(st *statement) []*types.Type {
	params := slices.Clip(bound.Params(st.binding.statement))
	for _, oid := range st.declared[min(len(params), len(st.declared)):] {
		t := s.catalog().TypeIn(s.database.OID, oid)
		if t == nil {
			t = types.Text
		}
		params = append(params, t)
	}
	return params
}

func (s *Session) addPrepared(name string, p *prepared) error {
	if s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	if name != "" {
		// Half of what it takes to parse and plan a text stays, beside the tables' columns.
		p.bytes = 4<<10 + parser.Footprint(p.parsed.Text)/2
		if err := s.kept.Grow(p.bytes); err != nil {
			return sqlerr.From(err).WithHint("DEALLOCATE some prepared statements, or raise --memory.")
		}
	}
	s.prepared[name] = p
	return nil
}

func (s *Session) findPrepared(name string) (*prepared, error) {
	switch p := s.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

func (s *Session) preparedParams(name string) ([]*types.Type, bool) {
	if p := s.prepared[name]; p != nil {
		return p.params, true
	}
	return nil, false
}

// usePrepared finds a statement and makes sure that it still means what it did.
func (s *Session) usePrepared(name string) (*prepared, error) {
	p, err := s.findPrepared(name)
	if err != nil {
		return nil, err
	}
	if err := s.enter(&p.statement); err != nil {
		return nil, err
	}
	return p, s.refresh(&p.statement)
}

// DescribeStatement returns a prepared statement's parameters, and its result
// or nil if it returns no rows.
func (s *Session) DescribeStatement(name string) (_ []*types.Type, _ *Result, err error) {
	defer s.endCommand(&err)
	if err := s.startCommand(); err != nil {
		return nil, nil, err
	}
	p, err := s.usePrepared(name)
	if err != nil {
		return nil, nil, err
	}
	columns, _, err := s.columnsOf(p.binding)
	if err != nil || columns == nil {
		return p.params, nil, err
	}
	return p.params, &Result{Columns: columns}, nil
}

// columnsOf returns a statement's columns, and their formats unless a client
// chooses. EXECUTE and FETCH have those of what they name.
func (s *Session) columnsOf(b *binding) ([]bound.ResultColumn, Formats, error) {
	switch t := b.statement.(type) {
	case *bound.Execute:
		if t.Explain != nil {
			return explainColumns, nil, nil
		}
		p, err := s.usePrepared(t.Name)
		if err != nil {
			return nil, nil, err
		}
		return p.binding.columns, nil, nil
	case *bound.Fetch:
		if cursor := s.portals[t.Cursor]; cursor != nil && !t.Move {
			return cursor.result.Columns, cursor.result.Formats, nil
		}
	}
	return b.columns, nil, nil
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (s *Session) CloseStatement(name string) {
	if p := s.prepared[name]; p != nil {
		s.kept.Shrink(p.bytes)
		delete(s.prepared, name)
	}
}

func (s *Session) closeStatements() {
	for name := range s.prepared {
		s.CloseStatement(name)
	}
}

// Bind makes a portal, which is a prepared statement with values for its
// parameters. A nil value is NULL. It keeps none of its arguments' memory.
func (s *Session) Bind(portalName, statementName string, values [][]byte, valueFormats, resultFormats Formats) (err error) {
	defer s.endCommand(&err)
	if err := s.startCommand(); err != nil {
		return err
	}
	st, err := s.usePrepared(statementName)
	if err != nil {
		return err
	}
	if len(values) != len(st.params) {
		return sqlerr.New(sqlerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(values), statementName, len(st.params))
	}
	if err := valueFormats.check(len(values), "parameter"); err != nil {
		return err
	}
	p, err := s.newPortal(portalName, &st.statement)
	if err != nil {
		return err
	}
	// The binding's types are the current ones: an enum may have gained a label.
	current := bound.Params(st.binding.statement)
	for i, data := range values {
		t := st.params[i]
		if i < len(current) {
			t = current[i]
		}
		value, err := s.decode(p, t, data, valueFormats.Of(i))
		if err != nil {
			failure := *sqlerr.From(err)
			failure.Where = fmt.Sprintf("parameter $%d", i+1)
			return &failure
		}
		p.env.Params = append(p.env.Params, value)
	}
	if p.result.Columns != nil {
		if err := resultFormats.check(len(p.result.Columns), "result"); err != nil {
			return err
		}
	}
	p.result.Formats = append(p.result.Formats[:0], resultFormats...)
	if _, isQuery := st.binding.statement.(*bound.Query); isQuery && !st.binding.writes {
		// Its rows are those of this moment, whatever runs before it is executed.
		p.env.View, err = s.snapshot(&st.statement)
		p.binding = st.binding
	}
	return err
}

func (s *Session) decode(p *portal, t *types.Type, data []byte, format Format) (types.Value, error) {
	if data == nil {
		return types.Null, nil
	}
	if format == TextFormat {
		return s.parseParam(p, t, string(data))
	}
	if err := p.chargeParsing(t, types.Freeze(data)); err != nil {
		return types.Null, err
	}
	return t.Receive(data)
}

func (s *Session) parseParam(p *portal, t *types.Type, text string) (types.Value, error) {
	if err := cmp.Or(p.chargeParsing(t, text), types.CheckText(text)); err != nil {
		return types.Null, err
	}
	return t.Parse(s.env(), text)
}

func (p *portal) chargeParsing(t *types.Type, data string) error {
	if len(data) <= maxCachedText {
		return nil
	}
	return p.account.Grow(t.ParsingBytes(data))
}

func (s *Session) runPrepare(st *statement, prepare *bound.Prepare) error {
	p := newPrepared(statement{parsed: st.parsed.Prepared(), binding: &binding{query: prepare.Query, columns: prepare.Query.Results}}, prepare.Query.Params)
	p.fromSQL = true
	return s.addPrepared(prepare.Name, p)
}

// redirect points an EXECUTE's portal at the statement that it names.
func (s *Session) redirect(p *portal, execute *bound.Execute) error {
	target, err := s.usePrepared(execute.Name)
	if err != nil {
		return err
	}
	p.env.View, p.binding = s.view(), &binding{query: execute.Args}
	if err := p.openProgram(); err != nil {
		return err
	}
	row, err := p.program.Next()
	if err != nil {
		return err
	}
	var args []types.Value
	for _, column := range row.Columns {
		args = append(args, column.Get(row.Rows[0]))
	}
	p.release()
	p.statement, p.binding, p.env.Params = &target.statement, target.binding, args
	if execute.Explain == nil && !sameColumns(p.result.Columns, p.binding.columns) {
		return errResultChanged
	}
	return nil
}

func (s *Session) runDeallocate(name string) error {
	if name == "" {
		s.closeStatements()
		return nil
	}
	_, err := s.findPrepared(name)
	s.CloseStatement(name)
	return err
}
