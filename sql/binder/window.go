package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The bits of a window definition's FrameOptions. Each bit for a frame's end is
// the next above the one for its start.
const (
	frameWritten            = 0x1
	frameRows               = 0x4
	frameGroups             = 0x8
	frameUnboundedPreceding = 0x20
	frameUnboundedFollowing = 0x80
	frameOffsetPreceding    = 0x800
	frameOffsetFollowing    = 0x2000
	frameExcludeCurrentRow  = 0x8000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

func rewriteWindow(w *bound.Window, rewrite func(*expr.Expr) *expr.Expr) {
	rewriteAll(w.PartitionBy, rewrite)
	for i := range w.OrderBy {
		w.OrderBy[i].Expr = rewrite(w.OrderBy[i].Expr)
	}
	for i := range w.Calls {
		rewriteAll(w.Calls[i].Args, rewrite)
		w.Calls[i].Filter = rewrite(w.Calls[i].Filter)
	}
}

func sameWindow(w, other *bound.Window) bool {
	sameBound := func(a, b bound.FrameBound) bool { return a.Kind == b.Kind && expr.Equal(a.Offset, b.Offset) }
	return slices.EqualFunc(w.PartitionBy, other.PartitionBy, expr.Equal) && slices.EqualFunc(w.OrderBy, other.OrderBy, sameKey) &&
		w.Mode == other.Mode && w.Exclude == other.Exclude && sameBound(w.Start, other.Start) && sameBound(w.End, other.End)
}

// nameWindows notes the WINDOW clause's definitions, each with what it inherits.
func (b *binder) nameWindows(list []*pg.Node) {
	l := b.level
	for _, node := range list {
		def := node.GetWindowDef()
		if slices.ContainsFunc(l.named, func(other *pg.WindowDef) bool { return other.Name == def.Name }) {
			panic(b.errorAt(def.Location, sqlerr.WindowingError, "window %q is already defined", def.Name))
		}
		l.named = append(l.named, b.inherit(def))
	}
}

// checkUnusedWindows reports the errors in definitions that no call has bound.
func (b *binder) checkUnusedWindows() {
	for _, def := range b.level.named {
		b.window(def)
	}
}

func (b *binder) namedWindow(name string, at int32) *pg.WindowDef {
	for _, def := range b.level.named {
		if def.Name == name {
			return def
		}
	}
	panic(b.errorAt(at, sqlerr.UndefinedObject, "window %q does not exist", name))
}

// inherit returns a definition with the clauses of the window that it refines.
func (b *binder) inherit(def *pg.WindowDef) *pg.WindowDef {
	if def.Refname == "" {
		return def
	}
	base := b.namedWindow(def.Refname, def.Location)
	switch {
	case def.PartitionClause != nil:
		panic(b.errorAt(def.Location, sqlerr.WindowingError, "cannot override PARTITION BY clause of window %q", base.Name))
	case def.OrderClause != nil && base.OrderClause != nil:
		panic(b.errorAt(def.Location, sqlerr.WindowingError, "cannot override ORDER BY clause of window %q", base.Name))
	case base.FrameOptions&frameWritten != 0:
		panic(b.errorAt(def.Location, sqlerr.WindowingError, "cannot copy window %q because it has a frame clause", base.Name))
	}
	return &pg.WindowDef{
		Name: def.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
	}
}

// windowCall adds a call over a window to the current level, and returns a
// reference to its result. Its reads began at firstRead.
func (b *binder) windowCall(call bound.AggregateCall, over *pg.WindowDef, firstRead int, at int32) *expr.Expr {
	l := b.level
	for _, read := range b.reads[firstRead:] {
		if b.columns[read.ID].role == windowColumn {
			panic(b.errorAt(b.locate(read), sqlerr.WindowingError, "window function calls cannot be nested"))
		}
	}
	b.refuseSets(firstRead, "window function calls cannot contain set-returning function calls")
	if l.clause.allows&allowWindows == 0 {
		panic(b.errorAt(at, sqlerr.WindowingError, "window functions are not allowed in %s", l.clause.name))
	}
	if over.Name != "" {
		over = b.namedWindow(over.Name, over.Location)
	}
	w := b.window(b.inherit(over))
	if i := slices.IndexFunc(l.windows, func(other *bound.Window) bool { return sameWindow(w, other) }); i >= 0 {
		w = l.windows[i]
	} else {
		l.windows = append(l.windows, w)
	}
	return b.read(b.addCall(&w.Calls, call, l, windowColumn), at)
}

func (b *binder) window(def *pg.WindowDef) *bound.Window {
	defer b.inClause(clause{"window definitions", allowSubqueries | allowAggregates})()
	w := &bound.Window{OrderBy: b.sortKeys(def.OrderClause)}
	for _, node := range def.PartitionClause {
		key := b.known(b.expr(node))
		b.needEquality(key)
		w.PartitionBy = append(w.PartitionBy, key)
	}
	options := def.FrameOptions
	switch {
	case options&frameRows != 0:
		w.Mode = bound.RowsFrame
	case options&frameGroups != 0 && len(w.OrderBy) == 0:
		panic(b.errorAt(def.Location, sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause"))
	case options&frameGroups != 0:
		w.Mode = bound.GroupsFrame
	}
	switch {
	case options&frameExcludeCurrentRow != 0:
		w.Exclude = bound.ExcludeCurrentRow
	case options&frameExcludeGroup != 0:
		w.Exclude = bound.ExcludeGroup
	case options&frameExcludeTies != 0:
		w.Exclude = bound.ExcludeTies
	}
	w.Start.Kind, w.End.Kind = boundKind(options), boundKind(options>>1)
	b.frameOffset(w, &w.Start, def.StartOffset, def.Location)
	b.frameOffset(w, &w.End, def.EndOffset, def.Location)
	return w
}

func boundKind(options int32) bound.BoundKind {
	switch {
	case options&frameUnboundedPreceding != 0:
		return bound.UnboundedPreceding
	case options&frameUnboundedFollowing != 0:
		return bound.UnboundedFollowing
	case options&frameOffsetPreceding != 0:
		return bound.Preceding
	case options&frameOffsetFollowing != 0:
		return bound.Following
	}
	return bound.CurrentRow
}

func (b *binder) frameOffset(w *bound.Window, end *bound.FrameBound, offset *pg.Node, at int32) {
	switch {
	case offset == nil:
	case w.Mode == bound.RowsFrame:
		end.Offset = b.rowCount("ROWS", offset)
	case w.Mode == bound.GroupsFrame:
		end.Offset = b.rowCount("GROUPS", offset)
	case len(w.OrderBy) != 1:
		panic(b.errorAt(at, sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
	default:
		b.rangeOffset(w, end, b.fixedValue("RANGE", offset))
	}
}

// rangeOffset sets a bound that lies at a distance from the current sort key.
func (b *binder) rangeOffset(w *bound.Window, end *bound.FrameBound, offset *expr.Expr) {
	key, at := w.OrderBy[0], b.locate(offset)
	keyType := key.Expr.Type
	// The bound is computed in a type wide enough that it cannot overflow.
	offsetType, wide := keyType, keyType
	switch {
	case keyType == types.Int2 || keyType == types.Int4:
		offsetType, wide = types.Int8, types.Int8
	case keyType == types.Int8:
		wide = types.Numeric
	case keyType == types.Float4:
		offsetType, wide = types.Float8, types.Float8
	case keyType == types.Time:
		offsetType, wide = types.Interval, types.Interval
	case keyType.Category == types.DateTimeCategory:
		offsetType = types.Interval
	case keyType != types.Float8 && keyType != types.Numeric && keyType != types.Interval:
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s", keyType.Display))
	}
	if end.Offset = b.convert(offset, offsetType, implicitly); end.Offset == nil {
		panic(b.errorAt(at, sqlerr.FeatureNotSupported,
			"RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s", keyType.Display, offset.Type.Display))
	}
	if w.Current == 0 {
		w.Current, w.Other = b.newLocal(keyType).ID, b.newLocal(keyType).ID
	}
	sortKey := func(id expr.ColumnID) *expr.Expr {
		return b.convert(expr.Output{ID: id, Type: keyType}.Ref(), wide, explicitly)
	}
	step, side := "+", "<="
	if (end.Kind == bound.Preceding) != key.Descending {
		step = "-"
	}
	if (end == &w.Start) != key.Descending {
		side = ">="
	}
	end.Within = b.operator(side, sortKey(w.Other), b.operator(step, sortKey(w.Current), end.Offset, at), at)
}

func (b *binder) applyWindows(input bound.Node) bound.Node {
	for _, w := range b.level.windows {
		w.Input, input = input, w
	}
	return input
}
