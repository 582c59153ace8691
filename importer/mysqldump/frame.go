package mysqldump

// frame follows the lines that mysqldump puts around a dump. Without them, a dump
// that is cut between two tables would pass for whole.
type frame struct {
	// open says that the first lines have come, and not the last.
	open bool
	// reopened says that another dump began meanwhile.
	reopened bool
}

func (f *frame) broken() bool { return f.open || f.reopened }

func (f *frame) seeComment(startsWith func(string) bool) {
	switch {
	case startsWith("-- MySQL dump "), startsWith("-- MariaDB dump "):
		f.open, f.reopened = true, f.broken()
	case startsWith("-- Dump completed"):
		f.open = false
	}
}

// seeSetting follows the settings that a dump saves and restores, even with --skip-comments.
func (f *frame) seeSetting(name, value tokens) {
	switch {
	case name.find("old_sql_notes", "old_note_verbosity") >= 0:
		f.open = true
	case value.find("old_sql_notes", "old_note_verbosity", "old_character_set_client", "old_foreign_key_checks") >= 0:
		f.open = false
	}
}
