package mysqldump

import "fmt"

// Finish adds what waited for the rows.
func (d *Dump) Finish() error {
	if len(d.tables) == 0 && d.options.Only != "" {
		return fmt.Errorf("the dump has no table %q; leave --table out to import all its tables", d.options.Only)
	}
	if err := d.exec("SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return err
	}
	for _, t := range d.tables {
		for _, later := range t.later {
			if err := d.addLater(later); err != nil {
				return err
			}
		}
		notes, err := t.AdvanceSequences(d.ctx, d.conn, max(t.nextID, 1)-1)
		if err != nil {
			return err
		}
		d.Notes = append(d.Notes, notes...)
	}
	return d.createViews()
}

// addLater adds a foreign key unchecked if rows break it, as MySQL does when it restores a dump.
func (d *Dump) addLater(later definition) error {
	if !later.foreignKey {
		return d.optional(later.what, later.sql, later.cause)
	}
	broken, err := d.try(later.sql)
	if broken == "" {
		return err
	}
	before := len(d.LeftOut)
	if err = d.optional(later.what, later.sql+" NOT VALID", nil); len(d.LeftOut) == before {
		d.note("Rows of the dump break %s, so it is NOT VALID and checks only new rows: %s.", later.what, broken)
	}
	return err
}

// Tables names those that were made or filled.
func (d *Dump) Tables() (names []string) {
	for _, t := range d.tables {
		names = append(names, t.Name)
	}
	return names
}
