package engine

import (
	"fmt"
	"runtime"
	"strings"

	"dowse/embedding"
	"dowse/sql/function"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// sessionState is a Session as SQL functions see it: a function.Session and a
// types.Names.
type sessionState struct{ *Session }

func (s sessionState) Setting(name string) (string, bool) { return s.setting(name) }

func (s sessionState) SetSetting(name, value string, local bool) error {
	return s.set(name, value, local)
}

func (s sessionState) Notify(severity sqlerr.Severity, notice *sqlerr.Error) {
	s.notify(severity, notice)
}

func (s sessionState) Models() embedding.Models { return s.db.models }

func (s sessionState) Model(name string, caller *function.Func) (*embedding.Model, error) {
	if err := s.rights().NeedToCall(caller); err != nil {
		return nil, err
	}
	return s.db.models.Named(name)
}

// define declares a function that needs the session. None is immutable, so none
// runs without one.
func define(declaration string, body func(s *Session, args []types.Value) (types.Value, error)) {
	function.Define(declaration, function.General(func(c *function.Call, args []types.Value) (types.Value, error) {
		return body(c.Session.(sessionState).Session, args)
	}))
}

// defineText declares functions of no arguments that return one text.
func defineText(names, result string, body func(s *Session) string) {
	for name := range strings.FieldsSeq(names) {
		define(name+"() "+result+" stable", func(s *Session, _ []types.Value) (types.Value, error) {
			return types.Value{Str: body(s)}, nil
		})
	}
}

func init() {
	defineText("current_user getpgusername", "name", func(s *Session) string { return s.rights().Name })
	defineText("session_user", "name", func(s *Session) string { return s.rights().Of(s.settings.SessionUser).Name })
	defineText("current_database", "name", func(s *Session) string { return s.database.Name })
	defineText("pg_client_encoding", "name", func(s *Session) string {
		encoding, _ := s.setting("client_encoding")
		return encoding
	})
	defineText("version", "text", func(s *Session) string {
		version, _ := s.setting("server_version")
		return fmt.Sprintf("PostgreSQL %s on %s-%s, compiled by %s", version, runtime.GOARCH, runtime.GOOS, runtime.Version())
	})
	define("current_schema() name stable", func(s *Session, _ []types.Value) (types.Value, error) {
		if schemas := s.currentSchemas(false); len(schemas) > 0 {
			return schemas[0], nil
		}
		return types.Null, nil
	})
	define("current_schemas(bool) name[] stable", func(s *Session, args []types.Value) (types.Value, error) {
		return types.NewArray(types.Name, s.currentSchemas(args[0].Int != 0)), nil
	})

	define("current_setting(text) text stable", currentSetting)
	define("current_setting(text, bool) text stable", currentSetting)
	define("set_config(text, text, bool) text stateful nulls", setConfig)

	define("pg_backend_pid() int4 stable", func(s *Session, _ []types.Value) (types.Value, error) {
		return types.Value{Int: int64(s.id)}, nil
	})
	define("pg_cancel_backend(int4) bool volatile", signal((*Session).Cancel))
	define("pg_terminate_backend(int4) bool volatile", signal(func(target *Session) { target.Terminate(ErrShutdown) }))
}

// ErrShutdown is why a session ends when the server stops or an administrator says so.
var ErrShutdown = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")

func currentSetting(s *Session, args []types.Value) (types.Value, error) {
	value, ok := s.setting(args[0].Str)
	if !ok && (len(args) == 1 || args[1].Int == 0) {
		return types.Null, settings.Unrecognized(args[0].Str)
	}
	return types.Value{Str: value, Null: !ok}, nil
}

func setConfig(s *Session, args []types.Value) (result types.Value, err error) {
	name, value, local := args[0], args[1], !args[2].Null && args[2].Int != 0
	switch {
	case name.Null:
		err = sqlerr.New(sqlerr.NullValueNotAllowed, "SET requires parameter name")
	case value.Null:
		err = s.reset(name.Str, local)
	default:
		err = s.set(name.Str, value.Str, local)
	}
	result.Str, _ = s.setting(name.Str)
	return result, err
}

// signal makes a function that acts on the session with a given id.
func signal(act func(target *Session)) func(*Session, []types.Value) (types.Value, error) {
	return func(s *Session, args []types.Value) (types.Value, error) {
		target := s.db.session(uint32(args[0].Int))
		if target == nil {
			s.warn(sqlerr.GenericWarning, "PID %d is not a dowse connection", args[0].Int)
			return types.BoolValue(false), nil
		}
		if err := s.checkMaySignal(target); err != nil {
			return types.Null, err
		}
		act(target)
		return types.BoolValue(true), nil
	}
}
