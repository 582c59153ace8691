package engine

import (
	"strings"

	"dowse/sql/bound"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// setting returns a setting's value. The transaction holds its own modes.
func (s *Session) setting(name string) (string, bool) {
	switch strings.ToLower(name) {
	case "transaction_isolation":
		return string(s.tx.isolation), true
	case "transaction_read_only":
		return settings.OnOff(s.tx.ReadOnly), true
	case "transaction_deferrable":
		return settings.OnOff(s.tx.deferrable), true
	}
	if strings.Contains(name, " ") { // such keys are the settings package's own
		return "", false
	}
	return s.settings.Get(name)
}

func (s *Session) set(name, value string, local bool) (err error) {
	name = strings.ToLower(name)
	if declared := settings.Find(name); declared != nil {
		if value, err = declared.Normalize(value); err != nil {
			return err
		}
	}
	switch name {
	case "transaction_isolation":
		return s.tx.setIsolation(bound.Isolation(value))
	case "transaction_read_only":
		return s.tx.setReadOnly(value == "on")
	case "transaction_deferrable":
		s.tx.deferrable = value == "on"
		return nil
	case "role":
		return s.setRole(value, local)
	case "session_authorization":
		return s.setSessionUser(value, local)
	}
	if err := checkMaySet(s.rights(), name); err != nil {
		return err
	}
	values, err := s.settings.Set(name, value, local)
	if err == nil {
		s.useSettings(values)
	}
	return err
}

func (s *Session) reset(name string, local bool) error {
	if strings.EqualFold(name, "session_authorization") {
		s.resetSessionUser(local)
		return nil
	}
	value, _ := s.settings.Initial(name)
	return s.set(name, value, local)
}

func (s *Session) runSet(set *bound.Set) error {
	if set.Local && !s.inBlock() {
		s.notify(sqlerr.Warning, errNeedsBlock("SET LOCAL"))
	}
	switch {
	case set.Name == "":
		s.useSettings(s.settings.ResetAll())
		return nil
	case set.Default:
		return s.reset(set.Name, set.Local)
	}
	return s.set(set.Name, set.Value, set.Local)
}

func textColumns(names ...string) []bound.ResultColumn {
	columns := make([]bound.ResultColumn, len(names))
	for i, name := range names {
		columns[i] = bound.ResultColumn{Name: name, Type: types.Text, Modifier: types.NoModifier}
	}
	return columns
}

func showColumns(show *bound.Show) []bound.ResultColumn {
	if show.Name == "" {
		return textColumns("name", "setting", "description")
	}
	if declared := settings.Find(show.Name); declared != nil {
		return textColumns(declared.Name)
	}
	return textColumns(show.Name)
}

// show returns the cells of a SHOW, row after row.
func (s *Session) show(show *bound.Show) (cells []string, err error) {
	if show.Name != "" {
		value, ok := s.setting(show.Name)
		if !ok {
			return nil, settings.Unrecognized(show.Name)
		}
		return []string{value}, nil
	}
	for _, declared := range settings.All() {
		value, _ := s.setting(declared.Name)
		cells = append(cells, declared.Name, value, declared.Description)
	}
	return cells, nil
}

// ReportSettings calls report for each setting that clients keep track of and
// that has changed since the last call.
func (s *Session) ReportSettings(report func(name, value string)) {
	if s.reported == s.settings {
		return
	}
	for _, declared := range settings.All() {
		if !declared.Reported {
			continue
		}
		value, _ := s.settings.Get(declared.Name)
		if s.reported != nil {
			if old, _ := s.reported.Get(declared.Name); old == value {
				continue
			}
		}
		report(declared.Name, value)
	}
	s.reported = s.settings
}
