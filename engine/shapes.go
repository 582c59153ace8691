package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"dowse/executor"
	"dowse/memory"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// Many drivers write values into a statement's text, and then planning takes longer than
// running. So texts that differ only in literals come to share one statement, with
// parameters for the literals that were seen to vary.
//
// A plan made for the values may be better than one made for any. The shared one is
// used only after it has matched a few such plans, and until it fails to match one.
const (
	plansToMatch       = 3
	pauseAfterMismatch = 1000
	mostShapes         = 128
	// A longer literal is taken to vary, and is not kept.
	maxFixedLiteral = 256
)

// A statement slower than this gains little from sharing. If it did share, its
// values may be unusual, so it is planned for them afterwards and compared.
var quickStatement = 2 * time.Millisecond

// shapeCache holds the shapes that a session ran lately, until it has long been idle.
type shapeCache struct {
	held    memory.Soft[map[string]*shape]
	reading parser.Shape // of the running text
}

// shape is what a session has learnt of the texts with one parser.Shape.
type shape struct {
	// fixed has each literal's only value so far, unless varies is set for it.
	fixed  []string
	varies []bool

	shared *statement
	// plan is the shared statement's, which so many plans for literals have matched.
	plan    *planner.QueryPlan
	matched int
	// folded computes, from frame's parameters, what planning computes from literals.
	folded []expr.Evaluator
	frame  *expr.Frame
	// catalog is that of the last text that ran as itself.
	catalog *catalog.Catalog
	// pause is how many more texts are to run as themselves with nothing learnt.
	pause int
}

// forget drops what was learnt about sharing.
func (sh *shape) forget() { *sh = shape{fixed: sh.fixed, varies: sh.varies} }

// note returns a text's shape if that was seen before, with some other values.
func (c *shapeCache) note(sql string) *shape {
	if !c.reading.Read(sql) || len(c.reading.Key) > maxCachedText {
		c.reading = parser.Shape{}
		return nil
	}
	shapes, literals := c.held.Get(), c.reading.Literals
	if shapes == nil {
		shapes = &map[string]*shape{}
		c.held.Set(shapes)
	}
	sh, seen := (*shapes)[string(c.reading.Key)]
	if !seen {
		for key := range *shapes {
			if len(*shapes) < mostShapes {
				break
			}
			delete(*shapes, key)
		}
		sh = &shape{fixed: make([]string, len(literals)), varies: make([]bool, len(literals))}
		(*shapes)[string(c.reading.Key)] = sh
	}
	for i, literal := range literals {
		if sh.varies[i] {
			continue
		}
		if value := literal.In(sql); !seen && len(value) <= maxFixedLiteral {
			sh.fixed[i] = strings.Clone(value)
		} else if value != sh.fixed[i] {
			sh.varies[i] = true
			sh.forget()
		}
	}
	if sh.pause = max(sh.pause-1, 0); !seen || sh.pause > 0 || !slices.Contains(sh.varies, true) {
		return nil
	}
	return sh
}

// errLiteralsOutdated stops a shared statement, before it has done anything, if the catalog
// changed after its literals were read. They may now be of other types.
var errLiteralsOutdated = errors.New("the literals were read for an older catalog")

// runShared runs a text as its shape's shared statement, if that is ready and takes the values.
func (s *Session) runShared(sh *shape, sql string) (_ Tag, ran bool, err error) {
	st := sh.shared
	if sh.matched < plansToMatch || s.enter(st) != nil || !s.holds(st.binding, s.catalog()) || st.binding.plan != sh.plan {
		return Tag{}, false, nil
	}
	s.tx.several = false
	s.startTimer()
	p, err := s.newPortal("", st)
	if err != nil {
		return Tag{}, true, err
	}
	defer s.closePortal(p)
	for i, literal := range s.shapes.reading.Literals {
		if sh.varies[i] {
			// A stored value must not keep the whole statement in memory.
			value, err := s.parseParam(p, st.binding.query.Params[len(p.env.Params)], strings.Clone(literal.In(sql)))
			if err != nil {
				return Tag{}, false, nil // the binder will say where
			}
			p.env.Params = append(p.env.Params, value)
		}
	}
	if !sh.folds(&p.env) {
		sh.forget()
		return Tag{}, false, nil
	}
	p.announces, p.text = true, sql
	tag, _, err := s.execute(p, 0)
	if errors.Is(err, errLiteralsOutdated) {
		return Tag{}, false, nil
	}
	if err == nil && time.Since(s.context.StatementStart) > quickStatement {
		if own, err := s.parse(cacheKey{sql: sql}, nil); err == nil && s.refresh(own[0]) == nil {
			s.comparePlans(sh, sql, own[0].binding)
		}
	}
	return tag, true, err
}

// folds reports whether planning for the values would have met no error and no NULL.
// Those count even where no row reaches them.
func (sh *shape) folds(env *executor.Env) bool {
	sh.frame.Context, sh.frame.Params = env.Context, env.Params
	for _, evaluator := range sh.folded {
		if value, err := expr.Scalar(evaluator); err != nil || value.Null {
			return false
		}
	}
	return true
}

// compileFolded reports false if the plan cannot stand for those made for literals.
func (sh *shape) compileFolded(plan *planner.QueryPlan) bool {
	parts, ok := planner.Foldable(plan)
	sh.frame, sh.folded = new(expr.Frame), nil
	compiler := expr.Compiler{Frame: sh.frame}
	for _, part := range parts {
		evaluator, err := compiler.Compile(part, nil)
		sh.folded, ok = append(sh.folded, evaluator), ok && err == nil
	}
	return ok
}

// learnFrom takes note of a text that has just run as itself.
func (s *Session) learnFrom(sh *shape, sql string, own *binding) {
	if _, isQuery := own.statement.(*bound.Query); !isQuery {
		sh.pause = pauseAfterMismatch
	} else if sh.catalog != nil && sh.catalog != own.catalog {
		sh.catalog = own.catalog // while that keeps changing, no plan would last to be shared
	} else if sh.catalog = own.catalog; time.Since(s.context.StatementStart) <= quickStatement {
		s.comparePlans(sh, sql, own)
	}
}

// comparePlans counts a text's own plan for or against the shared one.
func (s *Session) comparePlans(sh *shape, sql string, own *binding) {
	if sh.shared == nil {
		sh.shared = s.lift(sh, sql)
	}
	env := s.executorEnv()
	env.View = s.view()
	defer env.View.Release()
	if sh.shared == nil || !s.plansAlike(&env, sh.shared, own) || !sh.compileFolded(sh.shared.binding.plan) {
		sh.forget()
		sh.pause = pauseAfterMismatch
	} else if plan := sh.shared.binding.plan; plan == sh.plan {
		sh.matched++
	} else {
		sh.plan, sh.matched = plan, 1
	}
}

var literalTypes = [...]types.OID{parser.Int4Literal: types.Int4.OID, parser.Int8Literal: types.Int8.OID, parser.NumericLiteral: types.Numeric.OID}

// lift parses a text with parameters for its varying literals, or returns nil.
func (s *Session) lift(sh *shape, sql string) *statement {
	st := &statement{inferParams: true, lifted: true}
	var lifted []parser.Literal
	for i, literal := range s.shapes.reading.Literals {
		if sh.varies[i] {
			lifted, st.declared = append(lifted, literal), append(st.declared, literalTypes[literal.Kind])
		}
	}
	var ok bool
	if st.parsed, ok = parser.ParseLifted(sql, lifted); !ok {
		return nil
	}
	return st
}

func (s *Session) plansAlike(env *executor.Env, shared *statement, own *binding) bool {
	if s.refreshIn(shared, own.catalog) != nil {
		return false
	}
	b := shared.binding
	// INTERVAL '3' DAY reads its literal in a way of its own.
	if len(b.query.Params) != len(shared.declared) || slices.Contains(b.query.Params, types.Interval) || !sameColumns(b.columns, own.columns) {
		return false
	}
	if own.catalog != env.View.Catalog() {
		return false
	}
	general, err := b.planned(env)
	if err != nil {
		return false
	}
	particular, err := own.planned(env)
	return err == nil && planner.Alike(general, particular)
}
