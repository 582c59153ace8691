package settings

import (
	"maps"
	"slices"
	"strings"
	"time"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
)

// Values is one state of a connection's settings. It is immutable.
type Values struct {
	// The settings that every statement reads, parsed.
	SearchPath                                        string
	Location                                          *time.Location
	DefaultIsolation                                  string
	DefaultReadOnly, ISOIntervals                     bool
	StatementTimeout, LockTimeout, TransactionTimeout time.Duration
	IdleTimeout, IdleInTransactionTimeout             time.Duration
	Actor
	// SlowStatement is negative if no statement is logged.
	SlowStatement time.Duration

	// Each holds values by lower-case name, and hides those before it. RESET goes
	// back to initial, and local lasts to the end of the transaction.
	initial, session, local map[string]string
}

// New returns the settings of a new connection. The server's values are taken
// as they are, and the client's are checked.
func New(server, client map[string]string) (*Values, error) {
	v := &Values{initial: map[string]string{}}
	maps.Copy(v.initial, server)
	for name, value := range client {
		if err := types.CheckText(name + "=" + value); err != nil {
			return nil, err
		}
		value, err := normalize(name, value)
		if err != nil {
			return nil, err
		}
		v.initial[strings.ToLower(name)] = value
	}
	return v.parsed(), nil
}

// Get returns a setting's value, and whether there is such a setting.
func (v *Values) Get(name string) (string, bool) {
	name = strings.ToLower(name)
	for _, values := range [...]map[string]string{v.local, v.session} {
		if value, ok := values[name]; ok {
			return value, true
		}
	}
	return v.Initial(name)
}

// Initial returns the value that RESET gives a setting.
func (v *Values) Initial(name string) (string, bool) {
	if value, ok := v.initial[strings.ToLower(name)]; ok {
		return value, true
	}
	if s := Find(name); s != nil {
		return s.Default, true
	}
	return "", false
}

// Set returns the values with one changed.
func (v *Values) Set(name, value string, local bool) (*Values, error) {
	value, err := normalize(name, value)
	if err != nil {
		return nil, err
	}
	name = strings.ToLower(name)
	next := *v
	if _, known := v.Get(name); !known {
		// An application's own setting outlives its local value, as an empty one.
		next.session = with(next.session, name, "")
	}
	next.put(name, value, local)
	return next.parsed(), nil
}

func (v *Values) put(name, value string, local bool) {
	if local {
		v.local = with(v.local, name, value)
	} else {
		v.session, v.local = with(v.session, name, value), maps.Clone(v.local)
		delete(v.local, name)
	}
}

func with(values map[string]string, name, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, values)
	changed[name] = value
	return changed
}

// ResetAll returns the values as they were at the connection's start, but for who it is.
func (v *Values) ResetAll() *Values {
	next := &Values{initial: v.initial, session: map[string]string{}}
	for name := range v.session {
		next.session[name], _ = v.Initial(name)
	}
	for _, name := range identityKeys {
		if value, ok := v.session[name]; ok {
			next.put(name, value, false)
		}
		if value, ok := v.local[name]; ok {
			next.put(name, value, true)
		}
	}
	return next.parsed()
}

// Committed returns the values without those that last for one transaction.
func (v *Values) Committed() *Values {
	if len(v.local) == 0 {
		return v
	}
	return (&Values{initial: v.initial, session: v.session}).parsed()
}

// Sends reports whether client_min_messages lets a notice through.
func (v *Values) Sends(severity sqlerr.Severity) bool {
	return slices.Index(messageLevels, strings.ToLower(string(severity))) >= slices.Index(messageLevels, v.text("client_min_messages"))
}

func (v *Values) text(name string) string {
	value, _ := v.Get(name)
	return value
}

func (v *Values) duration(name string) time.Duration {
	milliseconds, _ := quantity(v.text(name), timeUnits)
	return time.Duration(milliseconds) * time.Millisecond
}

// parsed fills in the exported fields from values that have been checked.
func (v *Values) parsed() *Values {
	v.SearchPath, v.Actor = v.text("search_path"), v.actor()
	if zone := v.text("timezone"); v.Location == nil || v.Location.String() != zone {
		v.Location, _ = datetime.LoadZone(zone)
	}
	v.ISOIntervals = v.text("intervalstyle") == "iso_8601"
	v.DefaultIsolation = v.text("default_transaction_isolation")
	v.DefaultReadOnly = v.text("default_transaction_read_only") == "on"
	v.StatementTimeout, v.LockTimeout = v.duration("statement_timeout"), v.duration("lock_timeout")
	v.TransactionTimeout, v.SlowStatement = v.duration("transaction_timeout"), v.duration("log_min_duration_statement")
	v.IdleTimeout, v.IdleInTransactionTimeout = v.duration("idle_session_timeout"), v.duration("idle_in_transaction_session_timeout")
	return v
}

// ownName matches the names that applications may give settings of their own.
var ownName = lazy.Regexp(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)

func normalize(name, value string) (string, error) {
	if s := Find(name); s != nil {
		return s.Normalize(value)
	}
	prefix, _, dotted := strings.Cut(strings.ToLower(name), ".")
	if !dotted {
		return "", Unrecognized(name)
	}
	if !ownName().MatchString(name) || prefix == "hnsw" || prefix == "ivfflat" {
		return "", sqlerr.New(sqlerr.InvalidName, `invalid configuration parameter name "%s"`, name)
	}
	return value, nil
}

// Unrecognized is the error for a name that is no setting.
func Unrecognized(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}
